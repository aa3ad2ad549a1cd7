#pragma once

namespace cufault::detail {

struct TestKernelResult {
  int error = 0;
  bool miscomputed = false;

  [[nodiscard]] bool succeeded() const { return error == 0 && !miscomputed; }
};

/// Allocates, launches, waits and reads back: whether this process can use the GPU.
TestKernelResult run_test_kernel();

}  // namespace cufault::detail
