#include "test_kernel.hpp"

#include <vector>

#include <cuda_runtime_api.h>

#include <cufault/core.hpp>

#include "scramble_kernel.hpp"

namespace cufault::detail {

TestKernelResult run_test_kernel() {
  constexpr unsigned threads = 32;
  try {
    const Stream stream;
    // Zeros first, so that what an earlier run left in the memory cannot pass for the answer.
    Buffer<unsigned> values(std::vector<unsigned>(threads), stream.get());
    launch_scramble(values.data(), threads, stream.get());
    check(cudaGetLastError());
    unsigned thread = 0;
    for (const unsigned value : values.to_host(stream.get())) {
      if (value != ++thread * scramble_factor) {
        return {.miscomputed = true};
      }
    }
    return {};
  } catch (const Error& error) {
    return {.error = static_cast<int>(error.code())};
  }
}

}  // namespace cufault::detail
