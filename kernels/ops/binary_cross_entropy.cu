// Here every element is checked, and arithmetic is nearly as scarce as bandwidth. So the hot loop
// only notes whether anything was wrong: a NaN or a bad input shows in the sum by itself, and a bad
// target in a running minimum. Finding the offenders is left to a loop that good input never
// enters.

#include <numbers>

#include <cufault/checks.cuh>
#include <cufault/ops/losses.hpp>

#include "arguments.hpp"
#include "device/loss_total.cuh"
#include "device/pack.cuh"

namespace cufault::ops {
namespace {

constexpr int blocks_each = 5;
constexpr int packs_in_flight = 2;

/// log2(1 - x) for x from 0 to 1/2. The hardware's logarithm is good to about 2e-6 of the result
/// except near log2(1), where a series takes over. log1pf() takes many more instructions.
__device__ float log2_of_rest(float x) {
  constexpr float unit = -std::numbers::log2e_v<float>;
  const float series =
      x * (unit + (x * ((unit / 2) + (x * ((unit / 3) + (x * ((unit / 4) + (x * (unit / 5)))))))));
  float logarithm = 0;  // NOLINT(misc-const-correctness): the asm writes it.
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(1 - x));
  return x < 1.F / 16 ? series : logarithm;
}

/// NaN if the input is outside [0, 1], or if either is NaN.
__device__ float loss_of(float input, float target) {
  constexpr float ln_2 = std::numbers::ln2_v<float>;
  constexpr float min_log2 = -100 / ln_2;
  // Of input and 1 - input, the lesser is exact, and only its logarithm can need the clamp.
  const bool is_lesser = input < 0.5F;
  const float lesser = is_lesser ? input : 1 - input;
  const float lesser_weight = is_lesser ? target : 1 - target;
  const float greater_weight = is_lesser ? 1 - target : target;
  const float unclamped = __log2f(lesser);
  const float lesser_log2 = unclamped < min_log2 ? min_log2 : unclamped;  // Keeps a NaN.
  return -ln_2 * ((lesser_weight * lesser_log2) + (greater_weight * log2_of_rest(lesser)));
}

template <Check policy>
__device__ bool are_probabilities(float input, float target, std::int64_t position,
                                  Checker<policy> checks) {
  return checks.between(input, 0, 1, position, "0 <= input <= 1") &&
         checks.between(target, 0, 1, position, "0 <= target <= 1");
}

template <class T>
struct Samples {
  const T* inputs;
  const T* targets;
  std::int64_t count;
};

/// Takes `count` samples one at a time, and reports the bad ones. Gives the sum of their losses.
template <class T, Check policy>
__device__ float one_by_one(const Samples<T>& samples, std::int64_t first, int count, float* losses,
                            Checker<policy> checks) {
  float sum = 0;
#pragma unroll 1
  for (std::int64_t position = first; position < first + count; ++position) {
    const auto input = static_cast<float>(samples.inputs[position]);
    const auto target = static_cast<float>(samples.targets[position]);
    const float loss =
        are_probabilities(input, target, position, checks) ? loss_of(input, target) : not_a_number;
    if (losses != nullptr) {
      losses[position] = loss;
    }
    sum += loss;
  }
  return sum;
}

/// Stores a pack's losses, if they are wanted, and gives their sum. A bad target takes `margin`
/// below 0.
template <class T, int width>
__device__ float whole_pack(Pack<T, width> input_pack, Pack<T, width> target_pack, float* losses,
                            float& margin) {
  constexpr int stored = width < full_width<float> ? width : full_width<float>;
  const Array<float, width> inputs = input_pack.floats();
  const Array<float, width> targets = target_pack.floats();
  float sum = 0;
#pragma unroll
  for (int first = 0; first < width; first += stored) {
    Array<float, stored> results;
#pragma unroll
    for (int index = first; index < first + stored; ++index) {
      margin = fminf(margin, fmaf(-targets[index], targets[index], targets[index]));
      results[index - first] = loss_of(inputs[index], targets[index]);
      sum += results[index - first];
    }
    if (losses != nullptr) {
      Pack<float, stored>::of(results).store_last(losses + first);
    }
  }
  return sum;
}

template <class T, int width, Check policy>
__global__ __launch_bounds__(block_threads, resident_blocks(blocks_each)) void sample_losses(
    Samples<T> samples, LossOutput output, Checker<policy> checks) {
  constexpr std::int64_t stride = std::int64_t{block_threads} * width;
  constexpr std::int64_t tile = stride * packs_in_flight;
  float* const losses = output.samples();
  const std::int64_t in_whole_tiles = samples.count / tile * tile;
  LossTotal total{0, blockIdx.x == 0 && threadIdx.x == 0 ? static_cast<double>(samples.count) : 0};

  const std::int64_t start = (blockIdx.x * tile) + (std::int64_t{threadIdx.x} * width);
  float margin = 0;
  for (std::int64_t first = start; first < in_whole_tiles; first += gridDim.x * tile) {
    Array<Pack<T, width>, packs_in_flight> inputs;
    Array<Pack<T, width>, packs_in_flight> targets;
#pragma unroll
    for (int step = 0; step < packs_in_flight; ++step) {
      inputs[step] = Pack<T, width>::load(samples.inputs + first + (step * stride));
      targets[step] = Pack<T, width>::load(samples.targets + first + (step * stride));
    }
    float sum = 0;
#pragma unroll
    for (int step = 0; step < packs_in_flight; ++step) {
      sum += whole_pack(inputs[step], targets[step],
                        losses == nullptr ? nullptr : losses + first + (step * stride), margin);
    }
    total.sum += sum;
  }
  const Checker<policy> silent = checks.reporting_if(false);
  const bool good = silent.finite(total.sum, 0, "") && silent.between(margin, 0, 1, 0, "");
  for (std::int64_t first = start; !good && first < in_whole_tiles; first += gridDim.x * tile) {
#pragma unroll 1
    for (int step = 0; step < packs_in_flight; ++step) {
      // The sum becomes NaN, so adding the good samples a second time does no harm.
      total.sum += one_by_one(samples, first + (step * stride), width, losses, checks);
    }
  }
  for (std::int64_t rest =
           in_whole_tiles + (blockIdx.x * std::int64_t{block_threads}) + threadIdx.x;
       rest < samples.count; rest += gridDim.x * std::int64_t{block_threads}) {
    total.sum += one_by_one(samples, rest, 1, losses, checks);
  }
  output.finish(total);
}

}  // namespace

void binary_cross_entropy(Context& context, Checks checks, const Input& inputs,
                          const Input& targets, const Output& loss, Reduction reduction) {
  constexpr std::string_view name = "binary_cross_entropy";
  const Argument given = Argument(name, "inputs", inputs).holds_reals();
  const Argument meant =
      Argument(name, "targets", targets).has_type(inputs.type).has_shape(inputs.shape);
  const bool reduced = reduction != Reduction::none;
  Argument(name, "loss", loss)
      .has_type(Type::fp32)
      .has_shape(reduced ? Shape{} : inputs.shape)
      .is_apart_from(given)
      .is_apart_from(meant);

  const unsigned blocks =
      looping_blocks(context, divide_up(inputs.count(), block_threads), blocks_each);
  const LossOutput output(context, loss, reduction, blocks);
  const std::uintptr_t offsets =
      address_of(inputs.data) | address_of(targets.data) | (reduced ? 0 : address_of(loss.data));
  with_packs(inputs.type, offsets, [&]<class T, class Width>(T /*tag*/, Width /*tag*/) {
    const Samples<T> samples{static_cast<const T*>(inputs.data),
                             static_cast<const T*>(targets.data), inputs.count()};
    with_checker(checks, [&](auto checker) {
      sample_losses<T, Width::value>
          <<<blocks, block_threads, 0, context.stream()>>>(samples, output, checker);
    });
  });
  check(cudaGetLastError(), name);
}

}  // namespace cufault::ops
