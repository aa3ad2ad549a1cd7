// This file is parsed once for every generation of GPU, so it includes as little as it can.

#include "scramble_kernel.hpp"

namespace cufault::detail {
namespace {

__global__ void write_scrambled(unsigned* values) {
  values[threadIdx.x] = (threadIdx.x + 1) * scramble_factor;
}

}  // namespace

void launch_scramble(unsigned* values, unsigned threads, cudaStream_t stream) {
  write_scrambled<<<1, threads, 0, stream>>>(values);
}

}  // namespace cufault::detail
