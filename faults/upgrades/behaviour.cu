// Behaviour that driver and toolkit upgrades have changed before. Here the control matters as much
// as the fault.

#include <random>

#include "../support/delay.hpp"
#include "../support/fill.cuh"
#include "../support/toolkit.hpp"
#include "../support/values.hpp"
#include "sort.hpp"

namespace cufault::faults {
namespace {

__global__ void first_time(int* value) { *value = fill_value; }

}  // namespace

CUFAULT_CASE(jit_sort_without_workspace, {
    .name = "upgrades/jit_sort_without_workspace",
    .mistake = "A CUB sort, built as PTX, is called once with no workspace, which only asks for "
               "its size.",
    .remedy = "Allocate that much, and call it again.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
    .environment = {{"CUDA_CACHE_DISABLE", "1"}},  // This driver's JIT compiler is under test.
}) {
  skip_unless_driver_reads_ptx();
  constexpr int size = 100'000;
  std::vector<int> shuffled = counting(size);
  std::ranges::shuffle(shuffled, std::mt19937(1));  // NOLINT(*-random-generator-seed)
  Buffer<int> keys(shuffled, trial.stream());
  std::size_t bytes = 0;
  trial.call("ask for the size",
             [&] { return sort_by_jit(nullptr, bytes, keys.data(), size, trial.stream()); });
  Buffer<char> workspace(bytes);
  if (!trial.faulty()) {
    trial.launch(
        [&] { return sort_by_jit(workspace.data(), bytes, keys.data(), size, trial.stream()); });
  }
  sync_and_verify(trial, "the keys are in order", keys, counting(size));
}

// A size just above the card's would also show a driver that spills into host memory, but it would
// fill the card to do so. This one shows only that the request is refused, and not deferred.
CUFAULT_CASE(allocation_above_card, {
    .name = "upgrades/allocation_above_card",
    .mistake = "An attention matrix is allocated whole for 2^24 tokens, which takes 1 PiB.",
    .remedy = "Work in tiles, and handle the error: the context is still usable after it.",
    .expected = failed_call(cudaErrorMemoryAllocation),
}) {
  const std::size_t tokens = trial.faulty() ? std::size_t{1} << 24U : 256;
  Buffer<int> scores(0);
  trial.call("cudaMalloc", [&] { scores = zeros(trial, tokens * tokens); });
  launch_fill(trial, scores.data(), scores.size());
  sync_and_verify_filled(trial, scores);
}

CUFAULT_CASE(first_launch_under_lazy_loading, {
    .name = "upgrades/first_launch_under_lazy_loading",
    .mistake = "Two kernels are expected to overlap, but loading the second at its first launch "
               "waits for the first to end.",
    .remedy = "Load kernels beforehand with cudaFuncGetAttributes, or set "
              "CUDA_MODULE_LOADING=EAGER.",
    .expected = seen_on_h100(silent_damage()),
    .unfit = {{Detector::blocking, "with blocking launches no kernels overlap, loaded or not"},
              {Detector::sanitizer, "under compute-sanitizer a loaded kernel waits too"}},
    .risk = Risk::quiet,
    .alone = true,
    .environment = {{"CUDA_MODULE_LOADING", "LAZY"}},
}) {
  Buffer<int> value = zeros(trial, 1);
  const Stream busy;
  if (!trial.faulty()) {
    load(first_time);
  }
  keep_busy(busy.get());
  trial.launch([&] { first_time<<<1, 1, 0, trial.stream()>>>(value.data()); });
  verify_filled(trial, value.to_host(trial.stream()));
  trial.evidence("the running kernel had to end first", cudaStreamQuery(busy.get()) == cudaSuccess);
}

}  // namespace cufault::faults
