#pragma once

#include <cstdint>

#include <cufault/core/checks.hpp>
#include <cufault/ops/context.hpp>
#include <cufault/ops/tensor.hpp>

// A loss is fp32 whatever the input's type: a scalar, or with Reduction::none one for each sample.
// Sums are the same on every run. With soft checks, a bad sample's loss is NaN, and so is the sum.

namespace cufault::ops {

enum class Reduction { none, sum, mean };

struct CrossEntropyOptions {
  Reduction reduction = Reduction::mean;
  /// A row with this label has a loss of 0, and does not count towards the mean.
  std::int64_t ignore_index = -100;
};

/// `logits` is (rows, classes), and `labels` (rows). Checks that each label is a class.
void cross_entropy(Context& context, Checks checks, const Input& logits, const Input& labels,
                   const Output& loss, const CrossEntropyOptions& options = {});

/// `inputs` and `targets` have one type and shape. Checks that both are in [0, 1], and not NaN.
/// As in PyTorch, a logarithm is never below -100.
void binary_cross_entropy(Context& context, Checks checks, const Input& inputs,
                          const Input& targets, const Output& loss,
                          Reduction reduction = Reduction::mean);

namespace reference {

HostTensor cross_entropy(const HostTensor& logits, const HostTensor& labels,
                         const CrossEntropyOptions& options = {});

HostTensor binary_cross_entropy(const HostTensor& inputs, const HostTensor& targets,
                                Reduction reduction = Reduction::mean);

}  // namespace reference
}  // namespace cufault::ops
