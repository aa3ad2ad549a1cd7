#pragma once

#include <cufault/model/gpu.hpp>

namespace cufault::detail {

/// Describes device 0, without making a context on it.
GpuFacts describe_gpu();

/// Describes device 0, and runs the test kernel on it.
GpuFacts check_gpu();

struct TestKernelResult {
  int error = 0;
  bool miscomputed = false;

  [[nodiscard]] bool succeeded() const { return error == 0 && !miscomputed; }
};

/// Allocates, launches, waits and reads back: whether this process can use the GPU.
TestKernelResult run_test_kernel();

}  // namespace cufault::detail
