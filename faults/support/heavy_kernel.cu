#include <algorithm>

#include "heavy_kernel.hpp"

// The host compiler does not know this pragma.
#ifdef __CUDA_ARCH__
#define CUFAULT_UNROLL _Pragma("unroll")
#else
#define CUFAULT_UNROLL
#endif

namespace cufault::faults {
namespace {

/// Keeps 160 values live through every round, so each takes a register. The number of rounds is
/// known only at run time, or the compiler would fold them away.
__host__ __device__ unsigned mix(unsigned seed, int rounds) {
  constexpr unsigned live = 160;
  unsigned state[live];  // NOLINT(*-avoid-c-arrays): std::array has no device code.
  CUFAULT_UNROLL
  for (unsigned index = 0; index < live; ++index) {
    state[index] = seed + index;
  }
  for (int round = 0; round < rounds; ++round) {
    CUFAULT_UNROLL
    for (unsigned index = 0; index < live; ++index) {
      state[index] = (state[index] * state[(index + 1) % live]) + seed;
    }
  }
  unsigned sum = 0;
  CUFAULT_UNROLL
  for (const unsigned value : state) {
    sum += value;
  }
  return sum;
}

constexpr int mixing_rounds = 3;

__global__ void write_mixed(unsigned* values, int rounds) {
  values[threadIdx.x] = mix(threadIdx.x, rounds);
}

}  // namespace

int max_heavy_threads() {
  cudaFuncAttributes kernel{};
  check(cudaFuncGetAttributes(&kernel, write_mixed), "cudaFuncGetAttributes");
  return kernel.maxThreadsPerBlock;
}

void queue_heavy_kernel(cudaStream_t stream, Buffer<unsigned>& values) {
  write_mixed<<<1, values.size(), 0, stream>>>(values.data(), mixing_rounds);
}

std::vector<unsigned> heavy_results(std::size_t threads) {
  std::vector<unsigned> results(threads);
  std::ranges::generate(results, [seed = 0U]() mutable { return mix(seed++, mixing_rounds); });
  return results;
}

}  // namespace cufault::faults
