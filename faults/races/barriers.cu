// Threads of one block that share memory without waiting for each other. A barrier is left out by
// all of a block's threads or by none, so none can be left waiting.

#include <cuda_pipeline_primitives.h>

#include "../support/fill.cuh"
#include "../support/linger.cuh"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

constexpr unsigned warp = 32;
constexpr unsigned threads = 2 * warp;

__device__ unsigned opposite() { return threads - 1 - threadIdx.x; }

__device__ void hold_back_second_warp() {
  if (threadIdx.x >= warp) {
    linger(thread_delay);
  }
}

// NOLINTBEGIN(modernize-avoid-c-arrays): shared memory is declared as arrays.

__global__ void swap_halves(int* values, bool waits) {
  __shared__ volatile int tile[threads];
  tile[threadIdx.x] = 0;
  __syncthreads();
  hold_back_second_warp();
  tile[threadIdx.x] = fill_value;
  if (waits) {
    __syncthreads();
  }
  values[threadIdx.x] = tile[opposite()];
}

__global__ void sum_two_tiles(int* sums, bool waits) {
  __shared__ volatile int tile[threads];
  for (const int term : {fill_value - 1, 1}) {
    tile[threadIdx.x] = term;
    __syncthreads();
    hold_back_second_warp();
    sums[threadIdx.x] += tile[opposite()];
    if (waits) {
      __syncthreads();
    }
  }
}

template <bool syncs>
__global__ void count_lanes(int* count) {
  __shared__ int sums[2 * warp];
  sums[threadIdx.x] = 1;
  sums[threadIdx.x + warp] = 0;
  __syncthreads();
  for (unsigned stride = warp / 2; stride > 0; stride /= 2) {
    const int other = sums[threadIdx.x + stride];
    if constexpr (syncs) {
      __syncwarp();
    }
    sums[threadIdx.x] += other;
    if constexpr (syncs) {
      __syncwarp();
    }
  }
  if (threadIdx.x == 0) {
    *count = sums[0];
  }
}

__global__ void copy_through_pipeline(int* to, const int* from, bool waits) {
  __shared__ int tile[threads];
  tile[threadIdx.x] = 0;
  __syncthreads();
  __pipeline_memcpy_async(&tile[threadIdx.x], &from[threadIdx.x], sizeof(int));
  __pipeline_commit();
  if (waits) {
    __pipeline_wait_prior(0);
  }
  __syncthreads();
  to[threadIdx.x] = tile[opposite()];
  __pipeline_wait_prior(0);  // No copy may outlive its block.
}

// NOLINTEND(modernize-avoid-c-arrays)

Sanitizing seen_by_racecheck() { return {.tool = Tool::racecheck, .finds = Finding::race}; }

}  // namespace

CUFAULT_CASE(no_barrier_after_load, {
    .name = "races/no_barrier_after_load",
    .mistake = "Threads read a shared tile before the other warps have written their part.",
    .remedy = "Put __syncthreads() between filling a tile and reading it.",
    .expected = seen_on_h100(wrong_result()),
    .sanitizer = seen_by_racecheck(),
    .risk = Risk::quiet,
}) {
  Buffer<int> values = zeros(trial, threads);
  trial.launch(
      [&] { swap_halves<<<1, threads, 0, trial.stream()>>>(values.data(), !trial.faulty()); });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(no_barrier_before_reuse, {
    .name = "races/no_barrier_before_reuse",
    .mistake = "A loop loads its next tile while slower warps still read the last one.",
    .remedy = "End each round with a second __syncthreads(), or alternate between two tiles.",
    .expected = seen_on_h100(wrong_result()),
    .sanitizer = seen_by_racecheck(),
    .risk = Risk::quiet,
}) {
  Buffer<int> sums = zeros(trial, threads);
  trial.launch(
      [&] { sum_two_tiles<<<1, threads, 0, trial.stream()>>>(sums.data(), !trial.faulty()); });
  sync_and_verify_filled(trial, sums);
}

CUFAULT_CASE(warp_assumed_in_lockstep, {
    .name = "races/warp_assumed_in_lockstep",
    .mistake = "A reduction leaves out its barriers within one warp, so the compiler moves its "
               "loads ahead of its stores.",
    .remedy = "Use __syncwarp(), or __shfl_down_sync and no shared memory.",
    .expected = seen_on_h100(wrong_result()),
    .sanitizer = seen_by_racecheck(),
    .risk = Risk::quiet,
}) {
  Buffer<int> count = zeros(trial, 1);
  const auto kernel = trial.faulty() ? count_lanes<false> : count_lanes<true>;
  trial.launch([&] { kernel<<<1, warp, 0, trial.stream()>>>(count.data()); });
  sync_and_verify(trial, "every lane is counted", count, {warp});
}

CUFAULT_CASE(async_copy_not_awaited, {
    .name = "races/async_copy_not_awaited",
    .mistake = "A tile is loaded by cp.async and read after __syncthreads(), which does not wait "
               "for the copy.",
    .remedy = "Wait for the pipeline's stage before the barrier.",
    .expected = seen_on_h100(wrong_result()),
    .under = {{Detector::sanitizer, seen_on_h100({.finding = Finding::race, .masked = true})}},
    .sanitizer = {.tool = Tool::racecheck},
    .needs = {.capability = 80},
    .risk = Risk::quiet,
}) {
  const Buffer<int> from(std::vector<int>(threads, fill_value), trial.stream());
  Buffer<int> to = zeros(trial, threads);
  trial.launch([&] {
    copy_through_pipeline<<<1, threads, 0, trial.stream()>>>(to.data(), from.data(),
                                                             !trial.faulty());
  });
  sync_and_verify_filled(trial, to);
}

}  // namespace cufault::faults
