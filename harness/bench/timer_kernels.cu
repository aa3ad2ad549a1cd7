// This file is parsed once for every generation of GPU, so it includes as little as it can.

#include "timer_kernels.hpp"

namespace cufault::detail {
namespace {

__device__ std::uint64_t nanoseconds_now() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void pass_time(std::uint64_t nanoseconds, std::int64_t cycles_more) {
  const std::uint64_t start = nanoseconds_now();
  while (nanoseconds_now() - start < nanoseconds) {
  }
  for (const std::int64_t end = clock64() + cycles_more; clock64() < end;) {
  }
}

/// Reads rather than writes: the timed kernel would have to write dirty lines back.
__global__ void read_all(uint4* zeros) {
  uint4& mine = zeros[(blockIdx.x * flush_threads) + threadIdx.x];
  const uint4 value = mine;
  if ((value.x | value.y | value.z | value.w) != 0) {
    mine = {};  // Never, but the compiler must keep the load.
  }
}

}  // namespace

void launch_delay(std::uint64_t nanoseconds, std::int64_t extra_cycles, cudaStream_t stream) {
  pass_time<<<1, 1, 0, stream>>>(nanoseconds, extra_cycles);
}

void launch_cache_flush(uint4* zeros, std::size_t count, cudaStream_t stream) {
  read_all<<<count / flush_threads, flush_threads, 0, stream>>>(zeros);
}

}  // namespace cufault::detail
