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
  const std::size_t block =
      ((std::size_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x) + blockIdx.x;
  const unsigned thread = ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x) + threadIdx.x;
  return (block * blockDim.x * blockDim.y * blockDim.z) + thread;
}

/// One thread an element. It is static so that each file of cases has its own copy.
static __global__ void fill(int* values, std::size_t size) {
  if (const std::size_t index = flat_index(); index < size) {
    values[index] = fill_value;
  }
}

/// A buffer of zeros, so that what an earlier process left cannot pass for a result.
inline Buffer<int> zeros(Trial& trial, std::size_t size) {
  Buffer<int> values(size);
  check(cudaMemsetAsync(values.data(), 0, values.bytes(), trial.stream()), "cudaMemsetAsync");
  return values;
}

/// The last two steps of most cases.
inline void sync_and_verify_filled(Trial& trial, const Buffer<int>& values) {
  trial.sync();
  const std::vector<int> host = values.to_host(trial.stream());
  trial.verify("every element is written",
               std::ranges::all_of(host, [](int value) { return value == fill_value; }));
}

/// Launches fill() on `size` elements at `target`.
static inline void launch_fill(Trial& trial, int* target, std::size_t size,
                               const std::string& step = "launch") {
  trial.launch(step,
               [&] { fill<<<blocks_for(size), block_threads, 0, trial.stream()>>>(target, size); });
}

/// Shows that CUDA works, from an allocation to its result.
static inline void fill_and_verify(Trial& trial) {
  Buffer<int> values = zeros(trial, 1000);
  launch_fill(trial, values.data(), values.size());
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
