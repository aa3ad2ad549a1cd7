#include <vector>

#include <cufault/core.hpp>

#include "test_kernel.hpp"

namespace cufault::detail {
namespace {

constexpr unsigned threads = 32;

__host__ __device__ unsigned scramble(unsigned thread) { return (thread + 1) * 2654435761U; }

__global__ void write_scrambled(unsigned* values) { values[threadIdx.x] = scramble(threadIdx.x); }

}  // namespace

TestKernelOutcome run_test_kernel() {
  try {
    const Stream stream;
    // Zeros first, so that what an earlier run left in the memory cannot pass for the answer.
    Buffer<unsigned> values(std::vector<unsigned>(threads), stream.get());
    write_scrambled<<<1, threads, 0, stream.get()>>>(values.data());
    check(cudaGetLastError());
    unsigned thread = 0;
    for (const unsigned value : values.to_host(stream.get())) {
      if (value != scramble(thread++)) {
        return {.miscomputed = true};
      }
    }
    return {};
  } catch (const Error& error) {
    return {.error = static_cast<int>(error.code())};
  }
}

}  // namespace cufault::detail
