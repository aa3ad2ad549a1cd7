#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <cuda_runtime.h>

#include <cufault/suite.hpp>

#include "expectations.hpp"

// Trivial kernels, for cases whose mistake is not in the kernel.

namespace cufault::faults {

inline constexpr int fill_value = 0x5EED;
inline constexpr unsigned block_threads = 256;

constexpr unsigned blocks_for(std::size_t size, unsigned threads = block_threads) {
  return static_cast<unsigned>((size + threads - 1) / threads);
}

/// These two launch fill() and copy_values() outside any step, and leave a launch's error unread.
void queue_fill(cudaStream_t stream, int* target, std::size_t size);
void queue_copy(cudaStream_t stream, Buffer<int>& to, const int* from);

inline void queue_fill(cudaStream_t stream, Buffer<int>& values) {
  queue_fill(stream, values.data(), values.size());
}

/// A buffer of zeros, so that what an earlier process left cannot pass for a result.
Buffer<int> zeros(Trial& trial, std::size_t size = 1000);

/// A buffer that the program never clears, as most outputs are. Zeros were just freed in its place,
/// for the same reason.
Buffer<int> uncleared(Trial& trial, std::size_t size = 1000);

/// A step that launches fill() on `size` elements at `target`.
void launch_fill(Trial& trial, int* target, std::size_t size, const std::string& step = "launch");

void verify_filled(Trial& trial, std::span<const int> values);

/// The last two steps of most cases.
void sync_and_verify_filled(Trial& trial, const Buffer<int>& values);

/// Shows that CUDA works, from an allocation to its result.
void fill_and_verify(Trial& trial);

}  // namespace cufault::faults
