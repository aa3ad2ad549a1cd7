// The kernels that sum and fill buffers. Each loop ends with its buffer.

#include "../include/cufault/trace/checksum.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, performance-no-int-to-ptr)
namespace cufault::checksum {
namespace {

/// This block's part, and its place among that part's blocks.
__device__ Part find_part(const Request& request, unsigned& block) {
  Part part;
  bool is_found = false;
  block = blockIdx.x;
#pragma unroll  // Or the request would be copied to local memory.
  for (const Part& each : request.parts) {
    if (!is_found) {
      part = each;
      is_found = block < each.blocks;
      block -= is_found ? 0 : each.blocks;
    }
  }
  return part;
}

/// Every thread of the block must call it.
__device__ Sum sum_over_block(Sum sum) {
  __shared__ Sum warps[Request::threads / 32];
  for (int distance = 16; distance > 0; distance /= 2) {
    sum.total += __shfl_down_sync(~0U, sum.total, distance);
    sum.found |= __shfl_down_sync(~0U, sum.found, distance);
  }
  if (threadIdx.x % 32 == 0) {
    warps[threadIdx.x / 32] = sum;
  }
  __syncthreads();
  for (unsigned warp = 1; threadIdx.x == 0 && warp < Request::threads / 32; ++warp) {
    sum.total += warps[warp].total;
    sum.found |= warps[warp].found;
  }
  return sum;
}

/// The part's last block answers.
__device__ void finish(const Request& request, const Part& part, Sum sum) {
  sum = sum_over_block(sum);
  if (threadIdx.x != 0 || part.slot == Part::no_slot) {
    return;
  }
  if (part.blocks > 1) {
    Accumulator& all = reinterpret_cast<Accumulator*>(request.accumulators)[part.slot];
    atomicAdd(&all.total, sum.total);
    if (sum.found != 0) {
      atomicOr(&all.found, sum.found);
    }
    __threadfence();
    if (atomicInc(&all.finished_blocks, part.blocks - 1) != part.blocks - 1) {
      return;
    }
    sum = {atomicExch(&all.total, 0), atomicExch(&all.found, 0)};
  }
  reinterpret_cast<volatile std::uint64_t*>(request.answers)[part.slot] = Answer::of(sum).word;
}

template <bool Inspects>
__device__ void sum_part(const Request& request) {
  constexpr unsigned loads_in_flight = 4;
  unsigned block = 0;
  const Part part = find_part(request, block);
  const auto* const vectors = reinterpret_cast<const uint4*>(part.start);
  const std::uint64_t count = part.bytes / sizeof(uint4);
  const std::uint64_t stride = std::uint64_t{part.blocks} * Request::threads;
  Sum sum{};
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();  // See ChecksumKernels::launch().
#endif
  // From the end, which the program's kernel has most likely left in the L2 cache.
  for (std::uint64_t done = (block * Request::threads) + threadIdx.x; done < count;
       done += loads_in_flight * stride) {
    uint4 loaded[loads_in_flight];
    for (unsigned load = 0; load < loads_in_flight; ++load) {
      const std::uint64_t from_end = done + (load * stride);
      loaded[load] = from_end < count ? vectors[count - 1 - from_end] : uint4{};
    }
    for (unsigned load = 0; load < loads_in_flight; ++load) {
      const auto [x, y, z, w] = loaded[load];
      sum.add<Inspects>({x, y, z, w}, count - 1 - done - (load * stride), part.may_hold_pattern);
    }
  }
  if (block == 0 && threadIdx.x == 0) {
    std::uint32_t tail[4]{};
    const auto* const bytes = reinterpret_cast<const unsigned char*>(vectors + count);
#pragma unroll
    for (unsigned index = 0; index < sizeof(uint4); ++index) {
      const std::uint32_t byte = index < part.bytes % sizeof(uint4) ? bytes[index] : 0;
      tail[index / 4] |= byte << (8 * (index % 4));
    }
    sum.add<Inspects>(tail, count, part.may_hold_pattern);
  }
  finish(request, part, sum);
}

}  // namespace

extern "C" __global__ void __launch_bounds__(Request::threads) cufault_sum(const Request request) {
  sum_part<false>(request);
}

extern "C" __global__ void __launch_bounds__(Request::threads)
    cufault_inspect(const Request request) {
  sum_part<true>(request);
}

extern "C" __global__ void __launch_bounds__(Request::threads) cufault_fill(const Request request) {
  const Part& part = request.parts[0];
  const auto word_at = [&](std::uint64_t offset) {
    return offset < request.redzone_offset ? request.pattern : request.redzone_pattern;
  };
  const std::uint64_t whole = part.bytes - (part.bytes % sizeof(uint4));
  const std::uint64_t thread = (blockIdx.x * Request::threads) + threadIdx.x;
  for (std::uint64_t offset = thread * sizeof(uint4); offset < whole;
       offset += sizeof(uint4) * part.blocks * Request::threads) {
    *reinterpret_cast<uint4*>(part.start + offset) = {word_at(offset), word_at(offset + 4),
                                                      word_at(offset + 8), word_at(offset + 12)};
  }
  if (const std::uint64_t offset = whole + thread; offset < part.bytes) {
    *reinterpret_cast<unsigned char*>(part.start + offset) =
        static_cast<unsigned char>(word_at(offset) >> (8 * (offset % 4)));
  }
  finish(request, part, {});
}

}  // namespace cufault::checksum
// NOLINTEND(modernize-avoid-c-arrays, performance-no-int-to-ptr)
