#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include <cufault/ops/losses.hpp>

#include "reference.hpp"

namespace cufault::ops::reference {
namespace {

HostTensor reduce(HostTensor losses, Reduction reduction, std::size_t counted) {
  if (reduction == Reduction::none) {
    return losses;
  }
  const double sum = std::accumulate(losses.values.begin(), losses.values.end(), 0.0);
  return {{}, {reduction == Reduction::sum ? sum : sum / static_cast<double>(counted)}};
}

double loss_of(std::span<const double> logits, std::size_t label) {
  const double max = std::ranges::max(logits);
  double sum = 0;
  for (const double logit : logits) {
    sum += std::exp(logit - max);
  }
  return std::log(sum) + (max - logits[label]);
}

}  // namespace

HostTensor cross_entropy(const HostTensor& logits, const HostTensor& labels,
                         const CrossEntropyOptions& options) {
  require(logits.shape.size() == 2, "cross_entropy: `logits` must have rank 2");
  require_shape("cross_entropy", "logits", logits, logits.shape);
  require_shape("cross_entropy", "labels", labels, {logits.shape[0]});
  const auto classes = static_cast<std::size_t>(logits.shape[1]);
  HostTensor losses = filled(labels.shape, 0);
  std::size_t counted = 0;
  for (std::size_t row = 0; row < labels.values.size(); ++row) {
    const double label = labels.values[row];
    if (label != static_cast<double>(options.ignore_index)) {
      ++counted;
      losses.values[row] = is_index(label, logits.shape[1])
                               ? loss_of(std::span(logits.values).subspan(row * classes, classes),
                                         static_cast<std::size_t>(label))
                               : poison;
    }
  }
  return reduce(std::move(losses), options.reduction, counted);
}

HostTensor binary_cross_entropy(const HostTensor& inputs, const HostTensor& targets,
                                Reduction reduction) {
  constexpr double min_log = -100;
  require_shape("binary_cross_entropy", "inputs", inputs, inputs.shape);
  require_shape("binary_cross_entropy", "targets", targets, inputs.shape);
  HostTensor losses = filled(inputs.shape, 0);
  std::ranges::transform(inputs.values, targets.values, losses.values.begin(),
                         [&](double input, double target) {
                           const bool good = input >= 0 && input <= 1 && target >= 0 && target <= 1;
                           return good ? ((target - 1) * std::max(std::log1p(-input), min_log)) -
                                             (target * std::max(std::log(input), min_log))
                                       : poison;
                         });
  return reduce(std::move(losses), reduction, inputs.values.size());
}

}  // namespace cufault::ops::reference
