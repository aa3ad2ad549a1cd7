// Use after free.

#include "../support/fill.hpp"
#include "../support/graph.hpp"
#include "../support/needs.hpp"

namespace cufault::faults {
namespace {

// The driver unmaps a buffer of 64 MiB when it is freed. It would keep a small one mapped.
constexpr std::size_t large = std::size_t{16} << 20U;
// memcheck stalls the kernel for each faulting thread, so only a few threads fault.
constexpr std::size_t touched = 32;

}  // namespace

CUFAULT_CASE(graph_outlives_buffer, {
    .name = "memory/graph_outlives_buffer",
    .mistake = "A graph is replayed after a buffer whose address it captured has been freed.",
    .remedy = "Keep captured buffers for the graph's lifetime, or update the graph's nodes.",
    .expected = seen_on_h100(may_go_unreported({
        .error = cudaErrorIllegalAddress,
        .point = Point::sync,
        .sticky = true,
        .step = "sync",
        .launched_at = "replay",
    })),
}) {
  Buffer<int> values = zeros(trial, large);
  Buffer<int> result = zeros(trial, touched);
  Capture capture(trial.stream());
  queue_fill(trial.stream(), values.data(), touched);
  queue_copy(trial.stream(), result, values.data());
  const GraphExec graph = instantiate(capture.end());
  replay(trial, graph, "first run");
  trial.sync("first sync");
  if (trial.faulty()) {
    values = Buffer<int>(0);  // Frees the old memory.
  }
  replay(trial, graph);
  sync_and_verify_filled(trial, result);
}

CUFAULT_CASE(stale_pointer_after_resize, {
    .name = "memory/stale_pointer_after_resize",
    .mistake = "A small buffer is replaced, and a pointer to the old one writes into its next "
               "owner.",
    .remedy = "Ask the owner for its pointer at each launch, rather than keeping one.",
    .expected = seen_on_h100(silent_damage()),
    .under = faults_when_fenced(),
}) {
  const Buffer<int> resident = zeros(trial);  // Keeps the page mapped, as any real program does.
  Buffer<int> values = zeros(trial);
  int* const kept = values.data();
  values = zeros(trial);
  const Buffer<int> next_owner = zeros(trial);
  launch_fill(trial, trial.faulty() ? kept : values.data(), values.size());
  trial.sync();
  trial.evidence("the next owner's data is overwritten",
                 next_owner.to_host(trial.stream())[0] != 0);
  verify_filled(trial, values.to_host(trial.stream()));
}

CUFAULT_CASE(use_after_free_async, {
    .name = "memory/use_after_free_async",
    .mistake = "cudaFreeAsync is queued before the last kernel that uses the memory, and the pool "
               "keeps it mapped.",
    .remedy = "Queue the free after the last use, on the same stream.",
    .expected = seen_on_h100(silent_damage()),
    .under = faults_when_fenced("launch"),
    .needs = pools(),
}) {
  Buffer<int> seen = zeros(trial);
  const auto allocate = [&] {
    int* memory = nullptr;
    check(cudaMallocAsync(&memory, seen.bytes(), trial.stream()), "cudaMallocAsync");
    check(cudaMemsetAsync(memory, 0, seen.bytes(), trial.stream()), "cudaMemsetAsync");
    return memory;
  };
  int* const scratch = allocate();
  if (trial.faulty()) {
    check(cudaFreeAsync(scratch, trial.stream()), "cudaFreeAsync");
  }
  const int* const next_owner = allocate();
  launch_fill(trial, scratch, seen.size());
  trial.launch("read the next allocation", [&] { queue_copy(trial.stream(), seen, next_owner); });
  trial.sync();
  trial.evidence("the next allocation is overwritten", seen.to_host(trial.stream())[0] != 0);
  queue_copy(trial.stream(), seen, scratch);
  verify_filled(trial, seen.to_host(trial.stream()));
}

}  // namespace cufault::faults
