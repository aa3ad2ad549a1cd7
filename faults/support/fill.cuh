#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <cufault/suite.hpp>

// The plainest work there is, for cases whose mistake is not in the kernel.

namespace cufault::faults {

inline constexpr int fill_value = 0x5EED;
inline constexpr unsigned block_threads = 256;

constexpr unsigned blocks_for(std::size_t size, unsigned threads = block_threads) {
  return static_cast<unsigned>((size + threads - 1) / threads);
}

/// This thread's place in a grid of any shape.
__device__ inline std::size_t flat_index() {
  const std::size_t grid_row = (std::size_t{blockIdx.z} * gridDim.y) + blockIdx.y;
  const std::size_t block = (grid_row * gridDim.x) + blockIdx.x;
  const unsigned block_row = (threadIdx.z * blockDim.y) + threadIdx.y;
  const unsigned thread = (block_row * blockDim.x) + threadIdx.x;
  return (block * blockDim.x * blockDim.y * blockDim.z) + thread;
}

/// Stores fill_value, with one thread an element.
__global__ void fill(int* values, std::size_t size);

/// A buffer of zeros, so that what an earlier process left cannot pass for a result.
Buffer<int> zeros(Trial& trial, std::size_t size);

/// A step that launches fill() on `size` elements at `target`.
void launch_fill(Trial& trial, int* target, std::size_t size, const std::string& step = "launch");

/// The last two steps of most cases.
void sync_and_verify_filled(Trial& trial, const Buffer<int>& values);

/// Shows that CUDA works, from an allocation to its result.
void fill_and_verify(Trial& trial);

}  // namespace cufault::faults
