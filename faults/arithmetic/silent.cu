// Arithmetic that goes wrong. A GPU traps none of it.

#include <cmath>

#include <cuda_fp16.h>

#include "../support/fill.cuh"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

__global__ void divide(int* means, const int* counts, bool guards) {
  const int count = counts[threadIdx.x];
  means[threadIdx.x] = guards && count == 0 ? 0 : means[threadIdx.x] / count;
}

__global__ void softmax_of_two(float* logits, bool shifts) {
  const float shift = shifts ? fmaxf(logits[0], logits[1]) : 0;
  const float first = expf(logits[0] - shift);
  const float second = expf(logits[1] - shift);
  logits[0] = first / (first + second);
  logits[1] = second / (first + second);
}

template <class Sum>
__global__ void add_ones(float* total, int count) {
  Sum sum = 0.0F;
  for (int index = 0; index < count; ++index) {
    sum = static_cast<float>(sum) + 1;
  }
  *total = sum;
}

}  // namespace

CUFAULT_CASE(integer_division_by_zero, {
    .name = "arithmetic/integer_division_by_zero",
    .mistake = "An empty cluster's sum is divided by its count of 0, which a CPU would have "
               "trapped.",
    .remedy = "Test the divisor.",
    .expected = seen_on_h100(wrong_result()),
    .risk = Risk::quiet,
}) {
  Buffer<int> means(std::vector<int>{12, 0, 10}, trial.stream());
  const Buffer<int> counts(std::vector<int>{3, 0, 2}, trial.stream());
  trial.launch(
      [&] { divide<<<1, 3, 0, trial.stream()>>>(means.data(), counts.data(), !trial.faulty()); });
  sync_and_verify(trial, "the empty cluster's mean is 0", means, {4, 0, 5});
}

CUFAULT_CASE(softmax_overflows, {
    .name = "arithmetic/softmax_overflows",
    .mistake = "A softmax takes exp of a logit of 100, which is infinite in fp32, and gives NaN.",
    .remedy = "Subtract the largest logit first.",
    .expected = wrong_result(),
    .under = caught_by_shake({}, Finding::non_finite),
    .risk = Risk::quiet,
}) {
  Buffer<float> logits(std::vector<float>{100, 100}, trial.stream());
  trial.launch(
      [&] { softmax_of_two<<<1, 1, 0, trial.stream()>>>(logits.data(), !trial.faulty()); });
  sync_and_verify(trial, "equal logits share the probability", logits, {0.5F, 0.5F});
}

CUFAULT_CASE(sum_in_half_precision, {
    .name = "arithmetic/sum_in_half_precision",
    .mistake = "A sum is kept in fp16, where adding 1 to 2,048 changes nothing.",
    .remedy = "Accumulate in fp32, whatever the input's type.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  constexpr int count = 3000;
  Buffer<float> total(std::vector<float>{NAN}, trial.stream());
  const auto kernel = trial.faulty() ? add_ones<__half> : add_ones<float>;
  trial.launch([&] { kernel<<<1, 1, 0, trial.stream()>>>(total.data(), count); });
  sync_and_verify(trial, "every term is counted", total, {count});
}

}  // namespace cufault::faults
