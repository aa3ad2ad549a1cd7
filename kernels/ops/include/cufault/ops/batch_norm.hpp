#pragma once

#include <optional>

#include <cufault/core/checks.hpp>
#include <cufault/ops/context.hpp>
#include <cufault/ops/tensor.hpp>

namespace cufault::ops {

/// Each tensor is fp32, with one value for each channel.
struct BatchNormOptions {
  std::optional<Input> weight{};
  std::optional<Input> bias{};
  /// These two move by `momentum` towards the batch's mean and its unbiased variance.
  std::optional<Output> running_mean{};
  std::optional<Output> running_variance{};
  /// These two get what a backward pass needs: the mean, and 1 / sqrt(variance + epsilon).
  std::optional<Output> saved_mean{};
  std::optional<Output> saved_inverse_deviation{};
  float momentum = 0.1F;
  float epsilon = 1e-5F;
};

/// The forward pass in training. `input` is (batch, channels, ...), and `output` may be `input`.
/// A channel with only one value has no variance, and is rejected; an empty batch does nothing.
/// Checks that each channel's mean and variance are finite. With soft checks, a bad channel's
/// output and saved statistics are NaN, and its running statistics stay as they were.
void batch_norm(Context& context, Checks checks, const Input& input, const Output& output,
                const BatchNormOptions& options = {});

namespace reference {

struct BatchNormResult {
  HostTensor output{};
  HostTensor mean{};
  HostTensor variance{};  ///< Divided by n, not n - 1.
};

BatchNormResult batch_norm(const HostTensor& input, const HostTensor& weight,
                           const HostTensor& bias, double epsilon = BatchNormOptions{}.epsilon);

}  // namespace reference
}  // namespace cufault::ops
