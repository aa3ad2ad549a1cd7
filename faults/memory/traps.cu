// Bounds checks that stop the kernel without saying why.

#include "../support/fill.cuh"

namespace cufault::faults {
namespace {

__global__ void fill_or_trap(int* values, unsigned size) {
  if (threadIdx.x >= size) {
    __trap();
  }
  values[threadIdx.x] = fill_value;
}

}  // namespace

CUFAULT_CASE(bounds_check_that_traps, {
    .name = "memory/bounds_check_that_traps",
    .mistake = "One thread too many meets a bounds check that ends in __trap(), which names no "
               "line.",
    .remedy = "Launch one thread an element, and check with assert() or a Checker, which say "
              "where.",
    .expected = seen_on_h100(kernel_fault(cudaErrorLaunchFailure)),
}) {
  constexpr unsigned size = 512;
  Buffer<int> values = zeros(trial, size);
  trial.launch([&] {
    fill_or_trap<<<1, trial.faulty() ? size + 1 : size, 0, trial.stream()>>>(values.data(), size);
  });
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
