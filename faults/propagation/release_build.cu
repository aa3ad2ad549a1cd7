// A file whose assert() is that of a release build, unlike the rest of the catalogue's.

#include <cufault/checks.cuh>

#include "../support/fill.cuh"

#define NDEBUG
#include <cassert>  // Each inclusion redefines assert().

namespace cufault::faults {
namespace {

__global__ void count_label(int* counts, int label, [[maybe_unused]] int classes) {
  assert(label < classes);
  ++counts[label];
}

__global__ void count_checked_label(int* counts, int label, int classes,
                                    Checker<Check::soft> checks) {
  if (checks.index(label, classes, 0, "label < classes")) {
    ++counts[label];
  }
}

}  // namespace

CUFAULT_CASE(assert_removed_by_ndebug, {
    .name = "propagation/assert_removed_by_ndebug",
    .mistake = "A kernel's only check is an assert(), which a release build removes, so a bad "
               "label overwrites the next array.",
    .remedy = "Check input with a Checker, which NDEBUG does not touch.",
    .expected = silent_damage(),
    .risk = Risk::quiet,
}) {
  constexpr int classes = 10;
  Buffer<int> two_arrays = zeros(trial, std::size_t{2} * classes);
  constexpr int label = classes;
  CheckLog log;
  trial.launch([&] {
    if (trial.faulty()) {
      count_label<<<1, 1, 0, trial.stream()>>>(two_arrays.data(), label, classes);
    } else {
      count_checked_label<<<1, 1, 0, trial.stream()>>>(two_arrays.data(), label, classes,
                                                       Checker<Check::soft>(log));
    }
  });
  trial.sync();
  trial.evidence("the next array is overwritten", two_arrays.to_host(trial.stream())[classes] != 0);
  trial.verify("the bad label is reported", log.failed());
}

}  // namespace cufault::faults
