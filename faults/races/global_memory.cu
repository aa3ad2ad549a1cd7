// Threads that share global memory, which racecheck does not watch.

#include "../support/fill.cuh"
#include "../support/linger.cuh"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

constexpr int threads = 32;

__global__ void count_threads(int* count, bool atomically) {
  if (atomically) {
    atomicAdd(count, 1);
    return;
  }
  const int seen = *static_cast<volatile int*>(count);
  linger(thread_delay);
  *count = seen + 1;
}

__global__ void append(int* list, int* length, bool rereads) {
  const int claimed = atomicAdd(length, 1);
  linger(thread_delay);
  list[rereads ? *static_cast<volatile int*>(length) - 1 : claimed] = fill_value;
}

/// Block 0 is the slow one.
__global__ void count_blocks(int* count, bool clears) {
  if (blockIdx.x == 0) {
    linger(thread_delay);
    if (clears) {
      *count = 0;
    }
  }
  atomicAdd(count, 1);
}

__global__ void add_parts(int* total, const int* parts) { *total = parts[0] + parts[1]; }

/// Block 1 is the slow one.
__global__ void compute_parts(int* total, volatile int* parts, bool adds_them) {
  if (blockIdx.x == 1) {
    linger(thread_delay);
  }
  parts[blockIdx.x] = 1;
  __syncthreads();
  if (adds_them && blockIdx.x == 0) {
    *total = parts[0] + parts[1];
  }
}

/// Each block moves one value to the right, and block 1 is the slow one.
__global__ void shift_right(int* to, const volatile int* from) {
  if (blockIdx.x == 1) {
    linger(thread_delay);
  }
  to[blockIdx.x + 1] = from[blockIdx.x];
}

}  // namespace

CUFAULT_CASE(counter_without_atomic, {
    .name = "races/counter_without_atomic",
    .mistake = "Threads add to one counter with +=, and lose each other's updates.",
    .remedy = "Use atomicAdd, or a reduction.",
    .expected = seen_on_h100(wrong_result()),
    .sanitizer = {.tool = Tool::racecheck},
    .risk = Risk::quiet,
}) {
  Buffer<int> count = zeros(trial, 1);
  trial.launch(
      [&] { count_threads<<<1, threads, 0, trial.stream()>>>(count.data(), !trial.faulty()); });
  sync_and_verify(trial, "every thread is counted", count, {threads});
}

CUFAULT_CASE(slot_reread_after_atomic, {
    .name = "races/slot_reread_after_atomic",
    .mistake = "A thread lengthens a list with atomicAdd, and then reads the length again to find "
               "its slot.",
    .remedy = "Use the value that atomicAdd returns.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(),
    .sanitizer = {.tool = Tool::racecheck},
    .risk = Risk::quiet,
}) {
  Buffer<int> list = uncleared(trial, threads);
  Buffer<int> length = zeros(trial, 1);
  trial.launch([&] {
    append<<<1, threads, 0, trial.stream()>>>(list.data(), length.data(), trial.faulty());
  });
  sync_and_verify_filled(trial, list);
}

CUFAULT_CASE(total_cleared_inside_kernel, {
    .name = "races/total_cleared_inside_kernel",
    .mistake = "The first block clears a total that other blocks have already added to.",
    .remedy = "Clear it before the launch: blocks run in no order.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(),
    .sanitizer = {.tool = Tool::racecheck},
    .risk = Risk::quiet,
}) {
  constexpr int blocks = 2;
  Buffer<int> count = zeros(trial, 1);
  trial.launch(
      [&] { count_blocks<<<blocks, 1, 0, trial.stream()>>>(count.data(), trial.faulty()); });
  sync_and_verify(trial, "every block is counted", count, {blocks});
}

CUFAULT_CASE(syncthreads_as_grid_barrier, {
    .name = "races/syncthreads_as_grid_barrier",
    .mistake = "After __syncthreads(), one block adds up the partial sums of blocks that have not "
               "finished.",
    .remedy = "Add them in a second kernel: __syncthreads() joins one block only.",
    .expected = seen_on_h100(wrong_result()),
    .under = caught_by_shake(),
    .sanitizer = {.tool = Tool::synccheck},
    .risk = Risk::quiet,
}) {
  Buffer<int> parts = uncleared(trial, 2);
  Buffer<int> total = zeros(trial, 1);
  trial.launch([&] {
    compute_parts<<<2, 1, 0, trial.stream()>>>(total.data(), parts.data(), trial.faulty());
    if (!trial.faulty()) {
      add_parts<<<1, 1, 0, trial.stream()>>>(total.data(), parts.data());
    }
  });
  sync_and_verify(trial, "both parts are in the total", total, {2});
}

CUFAULT_CASE(stencil_in_place, {
    .name = "races/stencil_in_place",
    .mistake = "A stencil writes over its input, so a block reads what its neighbour has already "
               "changed.",
    .remedy = "Write to a second buffer, and swap the two.",
    .expected = seen_on_h100(wrong_result()),
    .sanitizer = {.tool = Tool::racecheck},
    .risk = Risk::quiet,
}) {
  Buffer<int> first(counting(3, 1), trial.stream());
  Buffer<int> second(counting(3, 1), trial.stream());
  Buffer<int>& output = trial.faulty() ? first : second;
  trial.launch([&] { shift_right<<<2, 1, 0, trial.stream()>>>(output.data(), first.data()); });
  sync_and_verify(trial, "each value has moved one place", output, {1, 1, 2});
}

}  // namespace cufault::faults
