#include <cmath>

#include <cufault/ops/batch_norm.hpp>

#include "axis.hpp"
#include "reference.hpp"

namespace cufault::ops::reference {

BatchNormResult batch_norm(const HostTensor& input, const HostTensor& weight,
                           const HostTensor& bias, double epsilon) {
  const Axis channels("reference::batch_norm", input.shape, 1);
  require_shape("batch_norm", "input", input, input.shape);
  require_shape("batch_norm", "weight", weight, {channels.extent});
  require_shape("batch_norm", "bias", bias, {channels.extent});
  const auto count = static_cast<double>(channels.outer * channels.inner);
  const auto each_value = [&](auto visit) {
    std::size_t place = 0;
    for (std::int64_t sample = 0; sample < channels.outer; ++sample) {
      for (std::size_t channel = 0; channel < weight.values.size(); ++channel) {
        for (std::int64_t within = 0; within < channels.inner; ++within) {
          visit(place++, channel);
        }
      }
    }
  };

  HostTensor mean = filled(weight.shape, 0);
  HostTensor variance = mean;
  HostTensor output = input;
  each_value([&](std::size_t place, std::size_t channel) {
    mean.values[channel] += input.values[place] / count;
  });
  each_value([&](std::size_t place, std::size_t channel) {
    output.values[place] -= mean.values[channel];
    variance.values[channel] += output.values[place] * output.values[place] / count;
  });
  each_value([&](std::size_t place, std::size_t channel) {
    const double scale = weight.values[channel] / std::sqrt(variance.values[channel] + epsilon);
    output.values[place] = (output.values[place] * scale) + bias.values[channel];
  });
  return {std::move(output), std::move(mean), std::move(variance)};
}

}  // namespace cufault::ops::reference
