// Launches that CUDA accepts, and whose threads do not match the work.

#include "../support/fill.cuh"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

__global__ void fill_by_strides(int* values, std::size_t size) {
  for (std::size_t index = flat_index(); index < size;
       index += std::size_t{gridDim.x} * blockDim.x) {
    values[index] = fill_value;
  }
}

__global__ void fill_image(int* pixels, unsigned width, unsigned height) {
  const unsigned column = (blockIdx.x * blockDim.x) + threadIdx.x;
  const unsigned row = (blockIdx.y * blockDim.y) + threadIdx.y;
  if (column < width && row < height) {
    pixels[(row * width) + column] = fill_value;
  }
}

__global__ void fill_by_fours(int* values, unsigned size, bool minds_the_tail) {
  if (threadIdx.x < size / 4) {
    reinterpret_cast<int4*>(values)[threadIdx.x] =
        make_int4(fill_value, fill_value, fill_value, fill_value);
  }
  if (minds_the_tail && threadIdx.x < size % 4) {
    values[size - 1 - threadIdx.x] = fill_value;
  }
}

/// Halves the number of partial sums in each round. Every thread reaches every barrier.
__global__ void count_threads(int* count, bool rounds_up) {
  extern __shared__ int sums[];  // NOLINT(modernize-avoid-c-arrays)
  sums[threadIdx.x] = 1;
  for (unsigned left = blockDim.x; left > 1;) {
    const unsigned half = (left + (rounds_up ? 1 : 0)) / 2;
    __syncthreads();
    if (threadIdx.x < half && threadIdx.x + half < left) {
      sums[threadIdx.x] += sums[threadIdx.x + half];
    }
    left = half;
  }
  if (threadIdx.x == 0) {
    *count = sums[0];
  }
}

}  // namespace

CUFAULT_CASE(capped_grid_without_loop, {
    .name = "launch/capped_grid_without_loop",
    .mistake = "The grid is capped at 64 blocks, but the kernel still handles one element a "
               "thread.",
    .remedy = "Give the kernel a grid-stride loop.",
    .expected = wrong_result(),
    .under = caught_by_shake(),
    .risk = Risk::quiet,
}) {
  Buffer<int> values = uncleared(trial, 20'000);
  const unsigned blocks = std::min(blocks_for(values.size()), 64U);
  const auto kernel = trial.faulty() ? fill : fill_by_strides;
  trial.launch(
      [&] { kernel<<<blocks, block_threads, 0, trial.stream()>>>(values.data(), values.size()); });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(rows_and_columns_swapped, {
    .name = "launch/rows_and_columns_swapped",
    .mistake = "The grid is made as (rows, columns) and the kernel reads x as the column, which "
               "works for square images only.",
    .remedy = "Put the width on x, in the launch as in the kernel.",
    .expected = wrong_result(),
    .under = caught_by_shake(),
    .risk = Risk::quiet,
}) {
  constexpr unsigned width = 64;
  constexpr unsigned height = 48;
  constexpr unsigned side = 16;
  const dim3 grid =
      trial.faulty() ? dim3(height / side, width / side) : dim3(width / side, height / side);
  Buffer<int> pixels = uncleared(trial, std::size_t{width} * height);
  trial.launch([&] {
    fill_image<<<grid, dim3(side, side), 0, trial.stream()>>>(pixels.data(), width, height);
  });
  sync_and_verify_filled(trial, pixels);
}

CUFAULT_CASE(vector_tail_forgotten, {
    .name = "launch/vector_tail_forgotten",
    .mistake = "A kernel works on four elements at a time, and leaves out the last 3 of 1,003.",
    .remedy = "Handle size % 4 elements one by one.",
    .expected = wrong_result(),
    .under = caught_by_shake(),
    .risk = Risk::quiet,
}) {
  constexpr unsigned size = 1003;
  Buffer<int> values = uncleared(trial, size);
  trial.launch([&] {
    fill_by_fours<<<1, block_threads, 0, trial.stream()>>>(values.data(), size, !trial.faulty());
  });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(reduction_needs_power_of_two, {
    .name = "launch/reduction_needs_power_of_two",
    .mistake = "A reduction that halves its stride is launched with 96 threads, and loses a third "
               "of the sum.",
    .remedy = "Round the stride up, or use cub::BlockReduce.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  constexpr int threads = 96;
  Buffer<int> count = zeros(trial, 1);
  trial.launch([&] {
    count_threads<<<1, threads, threads * sizeof(int), trial.stream()>>>(count.data(),
                                                                         !trial.faulty());
  });
  sync_and_verify(trial, "every thread is counted", count, {threads});
}

}  // namespace cufault::faults
