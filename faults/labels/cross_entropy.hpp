#pragma once

#include <vector>

#include <cufault/suite.hpp>

namespace cufault::faults {

inline constexpr int default_ignore_index = -100;

/// What a case expects when cross-entropy is given a label that is no class.
inline Expectation label_assert() {
  return {.error = cudaErrorAssert,
          .point = Point::sync,
          .sticky = true,
          .assertion = DeviceAssert{.condition = "label >= 0 && label < classes",
                                    .kernel = "cross_entropy"}};
}

/// `rows` labels that go through `classes` values in turn, starting at `first`.
std::vector<int> cycling_labels(int rows, int classes, int first = 0);

struct Batch {
  int classes = 10;
  std::vector<int> labels{};
  int ignore_index = default_ignore_index;
  /// The labels that were meant, if they differ from those that the kernel reads.
  std::vector<int> intended{};
};

/// Launches cross-entropy with one thread a row and 32 rows a block, syncs, and verifies the
/// losses.
void compute_loss(Trial& trial, const Batch& batch);

}  // namespace cufault::faults
