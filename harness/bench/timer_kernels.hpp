#pragma once

#include <cstddef>
#include <cstdint>

#include <cuda_runtime_api.h>

namespace cufault::detail {

inline constexpr unsigned flush_threads = 256;

/// Keeps the stream busy for that long, by the GPU's own clock.
void launch_delay(std::uint64_t nanoseconds, std::int64_t extra_cycles, cudaStream_t stream);

/// Fills the L2 cache by reading `count` zeros, which must be a multiple of `flush_threads`.
void launch_cache_flush(uint4* zeros, std::size_t count, cudaStream_t stream);

}  // namespace cufault::detail
