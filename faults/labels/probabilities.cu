// Inputs to binary cross-entropy that are not probabilities.

#include <cmath>
#include <tuple>

#include <cufault/ops.hpp>

#include "../support/floats.hpp"

namespace cufault::faults {
namespace {

constexpr int samples = 8;

__global__ void next_layer() {}

}  // namespace

/// Probabilities whose targets are all 1, and room for their losses.
class Predictions {  // NOLINT(misc-use-internal-linkage): with it, nvcc 12 warns of its lambda.
 public:
  Predictions(Trial& trial, ops::HostTensor probabilities)
      : trial_(&trial),
        context_(trial.stream()),
        host_inputs_(std::move(probabilities)),
        inputs_(ops::Type::fp32, host_inputs_, trial.stream()),
        targets_(ops::Type::fp32, host_targets_, trial.stream()),
        losses_(unwritten(trial, {samples})) {}

  void launch(const std::string& step) {
    trial_->launch(step, [&] {
      ops::binary_cross_entropy(context_, trial_->checks(), inputs_, targets_, losses_,
                                ops::Reduction::none);
    });
  }

  [[nodiscard]] ops::HostTensor losses() const { return ops::download(losses_, trial_->stream()); }

  void sync_and_verify() {
    trial_->sync();
    trial_->verify("the losses match the CPU's",
                   close_to(losses(), ops::reference::binary_cross_entropy(
                                          host_inputs_, host_targets_, ops::Reduction::none)));
  }

 private:
  Trial* trial_;
  ops::Context context_;
  ops::HostTensor host_inputs_;
  ops::HostTensor host_targets_ = list_of(std::vector<double>(samples, 1));
  ops::Tensor inputs_;
  ops::Tensor targets_;
  ops::Tensor losses_;
};

CUFAULT_CASE(logits_given_to_bce, {
    .name = "labels/logits_given_to_bce",
    .mistake = "Binary cross-entropy is given logits, and the copy of the loss gets the blame.",
    .remedy = "Apply a sigmoid first, or use the form of the loss that takes logits.",
    .expected = {.error = cudaErrorAssert,
                 .point = Point::call,
                 .sticky = true,
                 .step = "copy the loss",
                 .launched_at = "loss",
                 .check = FailedCheck{.claim = "0 <= input <= 1", .position = 0, .count = 7}},
}) {
  ops::HostTensor outputs = wave({samples}, 3);
  if (!trial.faulty()) {
    for (double& logit : outputs.values) {
      logit = 1 / (1 + std::exp(-logit));
    }
  }
  Predictions predictions(trial, outputs);
  predictions.launch("loss");
  trial.call("copy the loss", [&] { std::ignore = predictions.losses(); });
  predictions.sync_and_verify();
}

CUFAULT_CASE(nan_given_to_bce, {
    .name = "labels/nan_given_to_bce",
    .mistake = "A score is divided by a count of zero, and the NaN reaches binary cross-entropy.",
    .remedy = "Guard the division that made the NaN: the assert is only where it was noticed.",
    // The fault races the next launch, so either that or the sync may report it.
    .expected = {.error = cudaErrorAssert,
                 .point = Point::sync,
                 .sticky = true,
                 .earliest = "next layer",
                 .launched_at = "loss",
                 .assertion = DeviceAssert{.thread = Index3{5, 0, 0}},
                 .check = FailedCheck{.claim = "0 <= input <= 1", .position = 5, .value = "nan"}},
}) {
  const std::vector<double> votes{1, 2, 3, 1, 2, 0, 1, 3};
  const std::vector<double> voters{2, 3, 4, 4, 2, 0, 5, 3};
  const double smoothing = trial.faulty() ? 0 : 1;
  std::vector<double> scores(samples);
  std::ranges::transform(votes, voters, scores.begin(), [&](double yes, double all) {
    return (yes + smoothing) / (all + (2 * smoothing));
  });
  Predictions predictions(trial, list_of(scores));
  predictions.launch("loss");
  trial.launch("next layer", [&] { next_layer<<<1, samples, 0, trial.stream()>>>(); });
  predictions.sync_and_verify();
}

}  // namespace cufault::faults
