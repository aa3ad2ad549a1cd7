#pragma once

#include <cstdint>

#include <cub/block/block_reduce.cuh>

#include <cufault/ops/losses.hpp>

#include "grid.cuh"

namespace cufault::ops {

/// Some samples' losses, and how many they are.
struct alignas(16) LossTotal {
  double sum;
  double count;

  __device__ LossTotal operator+(const LossTotal& other) const {
    return {sum + other.sum, count + other.count};
  }
};

/// Where a kernel's losses go. It reduces them within that kernel, and always in the same order.
class LossOutput {
 public:
  LossOutput(Context& context, const Output& loss, Reduction reduction, unsigned blocks)
      : loss_(static_cast<float*>(loss.data)), reduction_(reduction) {
    if (reduction != Reduction::none) {
      block_totals_ = reinterpret_cast<LossTotal*>(context.scratch(blocks * sizeof(LossTotal)));
      finished_blocks_ = context.counter();
    }
  }

  /// The array of each sample's loss, or null if they are reduced.
  [[nodiscard]] __device__ float* samples() const {
    return reduction_ == Reduction::none ? loss_ : nullptr;
  }

  /// Every thread calls this last. No block waits: the one that finishes last adds up the others.
  __device__ void finish(LossTotal total) const {
    if (reduction_ == Reduction::none) {
      return;
    }
    using Reduce = cub::BlockReduce<LossTotal, block_threads>;
    __shared__ Reduce::TempStorage storage;
    total = Reduce(storage).Sum(total);
    bool is_last = false;
    if (threadIdx.x == 0) {
      block_totals_[blockIdx.x] = total;
      is_last = count_in() == gridDim.x - 1;
    }
    if (__syncthreads_or(static_cast<int>(is_last)) == 0) {
      return;
    }
    total = Reduce(storage).Sum(share_of_block_totals());
    if (threadIdx.x == 0) {
      *loss_ =
          static_cast<float>(reduction_ == Reduction::mean ? total.sum / total.count : total.sum);
    }
  }

 private:
  /// How many blocks finished before this one. It publishes this block's total and sees theirs,
  /// with one fence less than atomicInc() would need, and the last wraps the counter to 0 for the
  /// next kernel.
  [[nodiscard]] __device__ unsigned count_in() const {
    unsigned before = 0;  // NOLINT(misc-const-correctness): the asm writes it.
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(finished_blocks_), "r"(gridDim.x - 1)
                 : "memory");
    return before;
  }

  [[nodiscard]] __device__ LossTotal share_of_block_totals() const {
    constexpr int in_flight = 4;
    LossTotal total{};
#pragma unroll 1
    for (unsigned first = threadIdx.x; first < gridDim.x; first += in_flight * block_threads) {
#pragma unroll
      for (int step = 0; step < in_flight; ++step) {
        const unsigned block = first + (step * block_threads);
        const double2 other = block < gridDim.x
                                  ? __ldcg(reinterpret_cast<const double2*>(block_totals_ + block))
                                  : double2{};
        total = total + LossTotal{other.x, other.y};
      }
    }
    return total;
  }

  float* loss_;
  Reduction reduction_;
  LossTotal* block_totals_ = nullptr;
  unsigned* finished_blocks_ = nullptr;
};

}  // namespace cufault::ops
