// Two passes, with several blocks for each channel. The checks are on the statistics, so they cost
// nothing for each element: a NaN or an infinity anywhere in a channel reaches those.

#include <cfloat>

#include <cub/block/block_reduce.cuh>

#include <cufault/checks.cuh>
#include <cufault/ops/batch_norm.hpp>

#include "arguments.hpp"
#include "axis.hpp"
#include "device/divisor.hpp"
#include "device/grid.cuh"
#include "device/moments.cuh"

namespace cufault::ops {
namespace {

constexpr std::string_view name = "batch_norm";
constexpr int blocks_each = 4;
constexpr int packs_in_flight = 8;
constexpr std::int64_t tile_packs = std::int64_t{block_threads} * packs_in_flight;

using Reduce = cub::BlockReduce<Moments, block_threads>;

/// Where a channel's packs are, and which of them a block takes.
struct Layout {
  std::int64_t channels;
  Divisor<std::int64_t> plane_packs;
  Divisor<std::int64_t>::Result step;  ///< block_threads packs, as whole planes and the rest.
  std::int64_t channel_packs;
  unsigned parts;  ///< Blocks for each channel. At most block_threads.
  std::int64_t part_packs;

  [[nodiscard]] __device__ unsigned channel() const { return blockIdx.x / parts; }
  [[nodiscard]] __device__ unsigned part() const { return blockIdx.x % parts; }
  [[nodiscard]] __device__ std::int64_t begin() const { return part() * part_packs; }
  [[nodiscard]] __device__ std::int64_t end() const {
    return begin() + part_packs < channel_packs ? begin() + part_packs : channel_packs;
  }

  /// Calls `visit` with a step and a place in the tensor, for each of this thread's packs in the
  /// tile that starts at pack `first` of the channel. Only the first place takes a division.
  template <class Visit>
  __device__ void each_pack(std::int64_t first, Visit visit) const {
    const std::int64_t plane = plane_packs.value();
    const auto size = static_cast<int>(end() - first < tile_packs ? end() - first : tile_packs);
    auto [sample, within] = plane_packs.divide(first + threadIdx.x);
    std::int64_t place = (((sample * channels) + channel()) * plane) + within;
#pragma unroll
    for (int index = 0; index < packs_in_flight; ++index) {
      if ((index * block_threads) + threadIdx.x < size) {
        visit(index, place);
      }
      within += step.remainder;
      place += (step.quotient * channels * plane) + step.remainder;
      if (within >= plane) {
        within -= plane;
        place += (channels - 1) * plane;
      }
    }
  }
};

/// The pointers may be null.
struct Parameters {
  const float* weight;
  const float* bias;
  float* running_mean;
  float* running_variance;
  float* saved_mean;
  float* saved_inverse_deviation;
  float momentum;
  float epsilon;
  float count;  ///< Of values in a channel.
};

template <class T, int width>
__global__ __launch_bounds__(block_threads, resident_blocks(blocks_each)) void measure_parts(
    const T* input, Layout layout, Moments* part_moments) {
  Moments moments{};
  for (std::int64_t first = layout.begin(); first < layout.end(); first += tile_packs) {
    Array<Pack<T, width>, packs_in_flight> packs{};
    layout.each_pack(first, [&](int step, std::int64_t place) {
      packs[step] = Pack<T, width>::load(input + (place * width));
    });
    layout.each_pack(first, [&](int step, std::int64_t /*place*/) {
      moments = moments + Moments::of(packs[step].floats());
    });
  }
  __shared__ Reduce::TempStorage storage;
  moments = Reduce(storage).Sum(moments);
  if (threadIdx.x == 0) {
    part_moments[blockIdx.x] = moments;
  }
}

/// output = (input - mean) * scale + shift.
struct Mapping {
  float mean;
  float scale;
  float shift;
};

__device__ void move_towards(float* running, unsigned channel, float value, float momentum) {
  if (running != nullptr) {
    running[channel] = ((1 - momentum) * running[channel]) + (momentum * value);
  }
}

__device__ void save(float* saved, unsigned channel, float value) {
  if (saved != nullptr) {
    saved[channel] = value;
  }
}

/// Each of a channel's blocks comes to the same mapping. The one that `leads` stores and reports.
template <Check policy>
__device__ Mapping conclude(Moments moments, unsigned channel, bool leads, const Parameters& given,
                            Checker<policy> checks) {
  const float variance = moments.squares / given.count;
  const Checker<policy> once = checks.reporting_if(leads);
  const bool good = once.finite(moments.mean, channel, "the channel's mean is finite") &&
                    once.finite(variance, channel, "the channel's variance is finite");
  const float mean = good ? moments.mean : not_a_number;
  const float inverse_deviation = good ? 1 / sqrtf(variance + given.epsilon) : not_a_number;
  if (leads) {
    save(given.saved_mean, channel, mean);
    save(given.saved_inverse_deviation, channel, inverse_deviation);
  }
  if (leads && good) {
    move_towards(given.running_mean, channel, mean, given.momentum);
    move_towards(given.running_variance, channel, moments.squares / (given.count - 1),
                 given.momentum);
  }
  return {mean, inverse_deviation * (given.weight == nullptr ? 1 : given.weight[channel]),
          given.bias == nullptr ? 0 : given.bias[channel]};
}

template <class T, int width, Check policy>
__global__ __launch_bounds__(block_threads, resident_blocks(blocks_each)) void normalise(
    const T* input, T* output, Layout layout, const Moments* part_moments, Parameters parameters,
    Checker<policy> checks) {
  __shared__ Reduce::TempStorage storage;
  __shared__ Mapping shared_mapping;
  const Moments* const parts = part_moments + (blockIdx.x - layout.part());
  const Moments moments =
      Reduce(storage).Sum(threadIdx.x < layout.parts ? parts[threadIdx.x] : Moments{});
  if (threadIdx.x == 0) {
    shared_mapping = conclude(moments, layout.channel(), layout.part() == 0, parameters, checks);
  }
  __syncthreads();
  const Mapping mapping = shared_mapping;

  // Backwards, because what the first pass read last is still in the cache.
  const std::int64_t last_tile = (layout.end() - layout.begin() - 1) / tile_packs;
  for (std::int64_t first = layout.begin() + (last_tile * tile_packs); first >= layout.begin();
       first -= tile_packs) {
    Array<Pack<T, width>, packs_in_flight> packs{};
    layout.each_pack(first, [&](int step, std::int64_t place) {
      packs[step] = Pack<T, width>::load_last(input + (place * width));
    });
    layout.each_pack(first, [&](int step, std::int64_t place) {
      Array<float, width> values = packs[step].floats();
      for (float& value : values) {
        value = ((value - mapping.mean) * mapping.scale) + mapping.shift;
      }
      Pack<T, width>::of(values).store_last(output + (place * width));
    });
  }
}

Layout lay_out(Context& context, const Axis& channels, int width) {
  const std::int64_t packs = channels.outer * channels.inner / width;
  const std::int64_t room = std::int64_t{blocks_each} * context.multiprocessors() / channels.extent;
  const std::int64_t parts =
      std::clamp<std::int64_t>(std::min(room, packs / tile_packs), 1, block_threads);
  const Divisor plane(channels.inner / width);
  return {channels.extent,
          plane,
          plane.divide(block_threads),
          packs,
          static_cast<unsigned>(parts),
          divide_up(packs, parts)};
}

/// The data of an argument that has a value for each channel, or null if it is left out.
template <class Void>
Void* per_channel(std::string_view argument, const std::optional<View<Void>>& view,
                  const Axis& channels) {
  if (!view) {
    return nullptr;
  }
  Argument(name, argument, *view).has_type(Type::fp32).has_shape({channels.extent});
  return view->data;
}

Parameters parameters_of(const BatchNormOptions& options, const Axis& channels) {
  require_between(name, "momentum", options.momentum, 0, 1);
  require_between(name, "epsilon", options.epsilon, FLT_MIN, FLT_MAX);
  return {static_cast<const float*>(per_channel("weight", options.weight, channels)),
          static_cast<const float*>(per_channel("bias", options.bias, channels)),
          static_cast<float*>(per_channel("running_mean", options.running_mean, channels)),
          static_cast<float*>(per_channel("running_variance", options.running_variance, channels)),
          static_cast<float*>(per_channel("saved_mean", options.saved_mean, channels)),
          static_cast<float*>(
              per_channel("saved_inverse_deviation", options.saved_inverse_deviation, channels)),
          options.momentum,
          options.epsilon,
          static_cast<float>(channels.outer * channels.inner)};
}

}  // namespace

void batch_norm(Context& context, Checks checks, const Input& input, const Output& output,
                const BatchNormOptions& options) {
  const Argument batch = Argument(name, "input", input).holds_reals().has_rank_from(2);
  const Argument result =
      Argument(name, "output", output).has_type(input.type).has_shape(input.shape);
  if (output.data != input.data) {
    result.is_apart_from(batch);
  }
  const Axis channels(name, input.shape, 1);
  if (channels.outer * channels.inner == 1) {
    batch.refuse("has one value for each channel, which has no variance: its shape is " +
                 to_string(input.shape));
  }
  if (channels.extent > INT32_MAX) {
    batch.refuse("has 2^31 channels or more: its shape is " + to_string(input.shape));
  }
  const Parameters parameters = parameters_of(options, channels);
  if (input.count() == 0) {
    return;
  }

  const std::uintptr_t offsets =
      address_of(input.data) | address_of(output.data) | (channels.inner * size_of(input.type));
  with_packs(input.type, offsets, [&]<class T, class Width>(T /*tag*/, Width /*tag*/) {
    const Layout layout = lay_out(context, channels, Width::value);
    const unsigned blocks = channels.extent * layout.parts;
    auto* const moments = reinterpret_cast<Moments*>(context.scratch(blocks * sizeof(Moments)));
    const auto* const values = static_cast<const T*>(input.data);
    measure_parts<T, Width::value>
        <<<blocks, block_threads, 0, context.stream()>>>(values, layout, moments);
    with_checker(checks, [&](auto checker) {
      normalise<T, Width::value><<<blocks, block_threads, 0, context.stream()>>>(
          values, static_cast<T*>(output.data), layout, moments, parameters, checker);
    });
  });
  check(cudaGetLastError(), name);
}

}  // namespace cufault::ops
