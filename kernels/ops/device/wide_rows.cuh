#pragma once

// Cross-entropy where `lanes` threads share a row, and read it once in 16-byte loads.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>

#include "labelled_rows.cuh"
#include "softmax.cuh"

namespace cufault::ops {

inline constexpr int wide_blocks = 4;
inline constexpr int wide_packs_in_flight = 8;

/// Adds those of a lane's next packs that are less than `reach` packs on.
template <int lanes, class T>
__device__ void scan_round(const T* first, int reach, Softmax& softmax) {
  Array<Pack<T>, wide_packs_in_flight> packs;
#pragma unroll
  for (int step = 0; step < wide_packs_in_flight; ++step) {
    packs[step] = step * lanes < reach ? Pack<T>::load(first + (step * lanes * full_width<T>))
                                       : Pack<T>::filled_with(-infinity);
  }
  // Each group of values costs one rescaling of the sum, and a short row skips whole groups. A
  // larger group of 16-bit values would not fit in the registers once it is unpacked.
  constexpr int group = sizeof(T) == sizeof(float) ? 16 : full_width<T>;
#pragma unroll
  for (int step = 0; step < wide_packs_in_flight; step += group / full_width<T>) {
    if (step * lanes < reach) {
      Array<float, group> logits;
#pragma unroll
      for (int index = 0; index < group; ++index) {
        logits[index] = packs[step + (index / full_width<T>)].floats()[index % full_width<T>];
      }
      softmax.add(logits);
    }
  }
}

/// This lane's part of a row.
template <int lanes, class T>
__device__ Softmax scan_row(const T* logits, std::int64_t classes, int lane) {
  static_assert(lanes >= full_width<T>, "each value outside the packs gets a lane");
  constexpr int round = wide_packs_in_flight * lanes;
  const AlignedRun run(logits, classes);
  Array<T, 2> edges{T(-infinity), T(-infinity)};
  const bool has_edge = lane < run.head || lane < run.tail;
  if (has_edge) {
    edges = {lane < run.head ? logits[lane] : edges[0],
             lane < run.tail ? logits[run.start_of(run.packs) + lane] : edges[1]};
  }
  Softmax softmax = Softmax::empty();
  const T* next = logits + run.start_of(lane);
  for (std::int64_t left = run.packs - lane; left > 0;
       left -= round, next += round * full_width<T>) {
    scan_round<lanes>(next, left < round ? left : round, softmax);
  }
  if (has_edge) {
    softmax.add(Array<float, 2>{static_cast<float>(edges[0]), static_cast<float>(edges[1])});
  }
  return softmax;
}

/// The whole row's, in its first lane.
template <int lanes>
__device__ Softmax merge_lanes(Softmax part) {
  if constexpr (lanes == block_threads) {
    using Reduce = cub::BlockReduce<Softmax, block_threads>;
    __shared__ Reduce::TempStorage storage;
    __syncthreads();  // The row before may still be using the storage.
    return Reduce(storage).Sum(part);
  } else {
    // The maximum first, so that each lane rescales once and not at every step.
    namespace groups = cooperative_groups;
    const auto row = groups::tiled_partition<lanes>(groups::this_thread_block());
    const float max = groups::reduce(row, part.max, groups::greater<float>());
    return {max, groups::reduce(row, part.sum * quick_exp(part.max - max), groups::plus<float>())};
  }
}

template <int lanes, class T, Check policy>
__global__ __launch_bounds__(block_threads,
                             resident_blocks(wide_blocks)) void wide_rows(LabelledRows<T> batch,
                                                                          LossOutput output,
                                                                          Checker<policy> checks) {
  constexpr std::int64_t tile_rows = block_threads / lanes;
  const std::int64_t stride = gridDim.x * tile_rows;
  const int lane = threadIdx.x % lanes;
  const int place = threadIdx.x / lanes;
  RowLosses losses(batch, output, checks.reporting_if(lane == 0));
  std::int64_t row = (blockIdx.x * tile_rows) + place;
  std::int64_t label = batch.label_of(row);
  // An ignored row is not read, unless it is the first: its loads need not wait for its label.
  bool wanted = row < batch.rows;
  for (; row - place < batch.rows; row += stride) {
    const std::int64_t next_label = batch.label_of(row + stride);
    const T* const logits = batch.logits + (row * batch.classes);
    const Softmax part = wanted ? scan_row<lanes>(logits, batch.classes, lane) : Softmax::empty();
    const T chosen = losses.admit(label) ? logits[label] : T(not_a_number);
    const Softmax softmax = merge_lanes<lanes>(part);
    if (lane == 0) {
      losses.put(row, label, softmax.loss_of(static_cast<float>(chosen)));
    }
    label = next_label;
    wanted = label != batch.ignore_index;
  }
  losses.finish((blockIdx.x * tile_rows) + place, stride);
}

}  // namespace cufault::ops
