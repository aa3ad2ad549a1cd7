// Labels that are stored in the wrong type or layout.

#include <cstdint>
#include <cstring>

#include <cuda_fp16.h>

#include <cufault/ops.hpp>

#include "../support/expectations.hpp"
#include "../support/floats.hpp"
#include "cross_entropy.hpp"

namespace cufault::faults {

CUFAULT_CASE(rounded_by_half_precision, {
    .name = "labels/rounded_by_half_precision",
    .mistake = "Labels are cast to fp16 with the rest of the batch, and 4095 rounds to 4096.",
    .remedy = "Keep labels in an integer type: fp16 is exact only up to 2048, and bf16 up to 256.",
    .expected = bad_labels(/*label=*/4096, /*row=*/2, /*count=*/1),
}) {
  std::vector<int> labels{7, 2048, 4095};
  if (trial.faulty()) {
    for (int& label : labels) {
      label = static_cast<int>(__half2float(__float2half(static_cast<float>(label))));
    }
  }
  compute_loss(trial, {.classes = 4096, .labels = labels});
}

CUFAULT_CASE(int64_read_as_int32, {
    .name = "labels/int64_read_as_int32",
    .mistake = "64-bit labels are read as 32-bit ones, so every other row gets class 0.",
    .remedy = "Check a tensor's element type before casting its pointer.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  const std::vector<int> intended = cycling_labels(16, 9, 1);
  std::vector<int> labels = intended;
  if (trial.faulty()) {
    const std::vector<std::int64_t> stored(intended.begin(), intended.end());
    std::memcpy(labels.data(), stored.data(), labels.size() * sizeof(int));
  }
  compute_loss(trial, {.classes = 10, .labels = labels, .intended = intended});
}

CUFAULT_CASE(stored_in_a_byte, {
    .name = "labels/stored_in_a_byte",
    .mistake = "Labels of 300 classes are saved as uint8, so 256 and above wrap to valid classes.",
    .remedy = "Choose the labels' type from the number of classes.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  const std::vector<int> intended{7, 255, 256, 299};
  std::vector<int> labels = intended;
  if (trial.faulty()) {
    std::ranges::transform(intended, labels.begin(),
                           [](int label) { return static_cast<std::uint8_t>(label); });
  }
  compute_loss(trial, {.classes = 300, .labels = labels, .intended = intended});
}

CUFAULT_CASE(multi_hot_targets, {
    .name = "labels/multi_hot_targets",
    .mistake = "Cross-entropy, which takes one class a row, is given a multi-hot row of targets.",
    .remedy = "Where a sample may have several classes, use binary cross-entropy on each.",
    .expected = {.point = Point::launch, .exception = "must have the shape (2), not (2, 3)"},
}) {
  const ops::HostTensor scores{{2, 3}, {0.9, 0.2, 0.7, 0.1, 0.8, 0.6}};
  const ops::HostTensor multi_hot{{2, 3}, {1, 0, 1, 0, 1, 1}};
  const ops::Tensor outputs(ops::Type::fp32, scores, trial.stream());
  const ops::Tensor targets(trial.faulty() ? ops::Type::int64 : ops::Type::fp32, multi_hot,
                            trial.stream());
  ops::Tensor loss = unwritten(trial, {});
  ops::Context context(trial.stream());
  trial.launch([&] {
    if (trial.faulty()) {
      ops::cross_entropy(context, trial.checks(), outputs, targets, loss);
    } else {
      ops::binary_cross_entropy(context, trial.checks(), outputs, targets, loss);
    }
  });
  sync_and_verify(trial, loss, ops::reference::binary_cross_entropy(scores, multi_hot));
}

}  // namespace cufault::faults
