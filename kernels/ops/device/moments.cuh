#pragma once

#include "pack.cuh"

namespace cufault::ops {

/// A mean and a variance in the making. They merge by Chan's formula, which, unlike a sum of
/// squares, keeps its accuracy when the mean is far from 0. All zeros stands for no values.
struct Moments {
  float count;
  float mean;
  float squares;  ///< The sum of squared distances from the mean.

  template <std::size_t size>
  __device__ static Moments of(const cuda::std::array<float, size>& values) {
    constexpr float weight = 1.F / size;
    Moments moments{size, 0, 0};
    for (const float value : values) {
      moments.mean += value * weight;
    }
    for (const float value : values) {
      moments.squares += (value - moments.mean) * (value - moments.mean);
    }
    return moments;
  }

  __device__ Moments operator+(const Moments& other) const {
    const float total = count + other.count;
    const float share = total == 0 ? 0 : __fdividef(other.count, total);
    const float distance = other.mean - mean;
    // In this order, an empty side's 0 comes before a square that might overflow.
    return {total, mean + (distance * share),
            squares + other.squares + (count * share * distance * distance)};
  }
};

}  // namespace cufault::ops
