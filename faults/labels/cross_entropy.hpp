#pragma once

#include <vector>

#include <cufault/suite.hpp>

namespace cufault::faults {

inline constexpr int default_ignore_index = -100;

/// What a case expects when cross-entropy is given `count` labels that are not a valid class, of
/// which the first is `label`, in `row`.
inline Expectation bad_labels(int label, std::int64_t row, std::uint64_t count) {
  return {.error = cudaErrorAssert,
          .point = Point::sync,
          .sticky = true,
          .check = FailedCheck{"0 <= label < classes", row, std::to_string(label), count}};
}

/// `rows` labels that go through `classes` values in turn, starting at `first`.
std::vector<int> cycling_labels(std::size_t rows, int classes, int first = 0);

struct Batch {
  int classes = 10;
  std::vector<int> labels{};
  int ignore_index = default_ignore_index;
  /// The labels that were meant, if they differ from those that the kernel reads.
  std::vector<int> intended{};
};

/// Launches ops::cross_entropy(), syncs, and verifies the losses.
void compute_loss(Trial& trial, const Batch& batch);

}  // namespace cufault::faults
