#include <algorithm>
#include <cmath>
#include <span>
#include <stdexcept>

#include <cub/block/block_reduce.cuh>
#include <cuda/std/array>

#include <cufault/checks.cuh>

#include "validation.hpp"

namespace cufault::benchmarks {
namespace {

constexpr int threads = 256;
constexpr int blocks_each = 8;
constexpr std::size_t max_ranges = 2;

/// Calls `visit` with each of this thread's values, as a float, and its position.
template <class T, class Visit>
__device__ void each_value(const T* values, std::int64_t count, Visit visit) {
  constexpr int width = sizeof(uint4) / sizeof(T);
  const std::int64_t thread = (blockIdx.x * threads) + threadIdx.x;
  for (std::int64_t first = thread * width; first + width <= count;
       first += std::int64_t{gridDim.x} * threads * width) {
    const uint4 bits = *reinterpret_cast<const uint4*>(values + first);
    cuda::std::array<T, width> pack{};
    memcpy(static_cast<void*>(&pack), &bits, sizeof bits);
#pragma unroll
    for (int index = 0; index < width; ++index) {
      visit(static_cast<float>(pack[index]), first + index);
    }
  }
  if (const std::int64_t rest = (count / width * width) + thread; rest < count) {
    visit(static_cast<float>(values[rest]), rest);
  }
}

template <class T>
__global__ void assert_values(const T* values, std::int64_t count, float low, float high,
                              Checker<Check::hard> checks) {
  each_value(values, count, [&](float value, std::int64_t position) {
    checks.between(value, low, high, position, "low <= value <= high");
  });
}

struct Widen {
  __device__ float2 operator()(float2 one, float2 other) const {
    return {fminf(one.x, other.x), fmaxf(one.y, other.y)};
  }
};

template <class T>
__global__ void find_extremes(const T* values, std::int64_t count, float2* extremes) {
  float2 seen{INFINITY, -INFINITY};
  each_value(values, count, [&](float value, std::int64_t /*position*/) {
    seen = Widen{}(seen, {value, isnan(value) ? INFINITY : value});
  });
  using Reduce = cub::BlockReduce<float2, threads>;
  __shared__ Reduce::TempStorage storage;
  seen = Reduce(storage).Reduce(seen, Widen{});
  if (threadIdx.x == 0) {
    extremes[blockIdx.x] = seen;
  }
}

std::size_t max_blocks(ops::Context& context) {
  return static_cast<std::size_t>(blocks_each) * context.multiprocessors();
}

std::size_t blocks_for(ops::Context& context, const Range& range) {
  return std::min((range.values.bytes() / sizeof(uint4) / threads) + 1, max_blocks(context));
}

}  // namespace

void assert_in_range(ops::Context& context, const Range& range) {
  ops::with_type(range.values.type, [&]<class T>(T /*tag*/) {
    assert_values<<<blocks_for(context, range), threads, 0, context.stream()>>>(
        static_cast<const T*>(range.values.data), range.values.count(), range.low, range.high, {});
  });
}

HostValidator::HostValidator(ops::Context& context) : context_(&context) {
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, max_ranges * max_blocks(context) * sizeof(float2),
                      cudaHostAllocMapped),
        "cudaHostAlloc");
  extremes_.reset(static_cast<float2*>(memory));
}

void HostValidator::require(const std::vector<Range>& ranges) {
  if (ranges.size() > max_ranges) {
    throw std::length_error("HostValidator has room for two ranges");
  }
  float2* next = extremes_.get();
  for (const Range& range : ranges) {
    ops::with_type(range.values.type, [&]<class T>(T /*tag*/) {
      find_extremes<<<blocks_for(*context_, range), threads, 0, context_->stream()>>>(
          static_cast<const T*>(range.values.data), range.values.count(), next);
    });
    next += blocks_for(*context_, range);
  }
  check(cudaStreamSynchronize(context_->stream()), "cudaStreamSynchronize");
  next = extremes_.get();
  for (const Range& range : ranges) {
    const std::span<const float2> found(next, blocks_for(*context_, range));
    if (std::ranges::any_of(
            found, [&](float2 seen) { return seen.x < range.low || seen.y > range.high; })) {
      throw std::out_of_range("an input is outside its range");
    }
    next += found.size();
  }
}

}  // namespace cufault::benchmarks
