#pragma once

#include <cfloat>
#include <numbers>

#include "pack.cuh"

namespace cufault::ops {

/// e^x in two instructions. expf() takes more, to keep results below 2^-126 that no sum here needs.
__device__ inline float quick_exp(float x) {
  float result = 0;  // NOLINT(misc-const-correctness): the asm writes it.
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * std::numbers::log2e_v<float>));
  return result;
}

/// The denominator of a softmax, built in one pass (Milakov and Gimelshein's online softmax).
struct Softmax {
  float max;
  float sum;  ///< Of exp(x - max).

  /// The maximum starts finite, so that a logit of -inf gives exp(-inf) and not exp(NaN).
  __device__ static Softmax empty() { return {-FLT_MAX, 0}; }

  template <class Floats>
  __device__ void add(const Floats& logits) {
    float highest = max;
    for (const float logit : logits) {
      highest = fmaxf(highest, logit);
    }
    float added = 0;
    for (const float logit : logits) {
      added += quick_exp(logit - highest);
    }
    sum = (sum * quick_exp(max - highest)) + added;
    max = highest;
  }

  __device__ Softmax operator+(const Softmax& other) const {
    const float highest = fmaxf(max, other.max);
    return {highest,
            (sum * quick_exp(max - highest)) + (other.sum * quick_exp(other.max - highest))};
  }

  /// -log(softmax), for one of the logits that were added.
  [[nodiscard]] __device__ float loss_of(float logit) const { return __logf(sum) + (max - logit); }
};

}  // namespace cufault::ops
