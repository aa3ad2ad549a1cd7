#pragma once

// Cross-entropy where a row is too short to share. A block copies a tile of rows to shared memory
// in 16-byte packs, and each thread takes one row of it while the next tile arrives. The logits
// must start at a multiple of 16 bytes.

#include <cuda_pipeline_primitives.h>

#include "labelled_rows.cuh"
#include "softmax.cuh"

namespace cufault::ops {

inline constexpr int narrow_blocks = 6;

/// Two tiles of such rows fit in the 48 KiB of shared memory that every GPU gives a block.
inline constexpr int max_narrow_row_bytes = 88;

/// Starts to copy the tile that begins at row `first`, if there is one.
template <class T>
__device__ void stage(const LabelledRows<T>& batch, std::int64_t first, T* copy) {
  if (first < batch.rows) {
    const T* const tile = batch.logits + (first * batch.classes);
    const int rows = batch.rows - first < block_threads ? batch.rows - first : block_threads;
    const unsigned count = rows * static_cast<int>(batch.classes);
    const unsigned in_packs = count / full_width<T> * full_width<T>;
#pragma unroll 1
    for (unsigned at = threadIdx.x * full_width<T>; at < in_packs;
         at += block_threads * full_width<T>) {
      __pipeline_memcpy_async(copy + at, tile + at, pack_bytes);
    }
    if (const unsigned rest = in_packs + threadIdx.x; rest < count) {
      copy[rest] = tile[rest];
    }
  }
  __pipeline_commit();
}

template <class T>
__device__ Softmax scan_staged_row(const T* logits, int classes) {
  Softmax softmax = Softmax::empty();
  for (int column = 0; column < classes; ++column) {
    softmax.max = fmaxf(softmax.max, static_cast<float>(logits[column]));
  }
  for (int column = 0; column < classes; ++column) {
    softmax.sum += quick_exp(static_cast<float>(logits[column]) - softmax.max);
  }
  return softmax;
}

template <class T, Check policy>
__global__ __launch_bounds__(block_threads, resident_blocks(narrow_blocks)) void narrow_rows(
    LabelledRows<T> batch, LossOutput output, Checker<policy> checks) {
  extern __shared__ uint4 two_tiles[];  // NOLINT(modernize-avoid-c-arrays): as CUDA spells it.
  const std::int64_t start = blockIdx.x * std::int64_t{block_threads};
  const std::int64_t stride = gridDim.x * std::int64_t{block_threads};
  const auto classes = static_cast<int>(batch.classes);
  RowLosses losses(batch, output, checks);
  T* const tiles = reinterpret_cast<T*>(two_tiles);
  int filling = 0;
  stage(batch, start, tiles);
  std::int64_t next_label = batch.label_of(start + threadIdx.x);
  for (std::int64_t first = start; first < batch.rows; first += stride) {
    const T* const logits = tiles + filling + (threadIdx.x * classes);
    const std::int64_t label = next_label;
    filling = (block_threads * classes) - filling;
    stage(batch, first + stride, tiles + filling);
    next_label = batch.label_of(first + stride + threadIdx.x);
    __pipeline_wait_prior(1);
    __syncthreads();
    const float loss =
        losses.admit(label)
            ? scan_staged_row(logits, classes).loss_of(static_cast<float>(logits[label]))
            : not_a_number;
    losses.put(first + threadIdx.x, label, loss);
    __syncthreads();
  }
  losses.finish(start + threadIdx.x, stride);
}

}  // namespace cufault::ops
