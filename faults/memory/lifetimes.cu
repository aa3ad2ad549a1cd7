// Memory that is used after its owner has let it go.

#include <memory>
#include <utility>

#include "../support/fill.cuh"
#include "../support/illegal_address.hpp"

namespace cufault::faults {
namespace {

// The driver unmaps a buffer of 64 MiB when it is freed. It would keep a small one mapped.
constexpr std::size_t large = std::size_t{16} << 20U;

using GraphExec = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

GraphExec capture_fill(cudaStream_t stream, int* target, std::size_t size) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "cudaStreamBeginCapture");
  fill<<<blocks_for(size), block_threads, 0, stream>>>(target, size);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph), "cudaGraphInstantiate");
  check(cudaGraphDestroy(graph), "cudaGraphDestroy");
  return {executable, cudaGraphExecDestroy};
}

}  // namespace

CUFAULT_CASE(use_after_free, {
    .name = "memory/use_after_free",
    .mistake = "A pointer into a large buffer is kept and used after the buffer is freed.",
    .remedy = "Keep the buffer's owner alive for as long as work that uses it may be queued.",
    .expected = {.error = cudaErrorIllegalAddress,
                 .point = Point::sync,
                 .sticky = true,
                 .step = "sync",
                 .launched_at = "second use",
                 .observed_on = {90}},
}) {
  Buffer<int> values = zeros(trial, large);
  int* const kept = values.data();
  // The first use also loads the kernel, which could otherwise take the freed addresses.
  launch_fill(trial, kept, large, "first use");
  trial.sync("first sync");
  if (trial.faulty()) {
    values = Buffer<int>(0);  // Frees the old memory.
  }
  launch_fill(trial, kept, large, "second use");
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(graph_outlives_buffer, {
    .name = "memory/graph_outlives_buffer",
    .mistake = "A graph is replayed after a buffer whose address it captured has been freed.",
    .remedy = "Keep captured buffers for the graph's lifetime, or update the graph's nodes.",
    .expected = {.error = cudaErrorIllegalAddress,
                 .point = Point::sync,
                 .sticky = true,
                 .step = "sync",
                 .launched_at = "replay",
                 .observed_on = {90}},
}) {
  Buffer<int> values = zeros(trial, large);
  const GraphExec graph = capture_fill(trial.stream(), values.data(), large);
  trial.launch("first run", [&] { return cudaGraphLaunch(graph.get(), trial.stream()); });
  trial.sync("first sync");
  if (trial.faulty()) {
    values = Buffer<int>(0);  // Frees the old memory.
  }
  trial.launch("replay", [&] { return cudaGraphLaunch(graph.get(), trial.stream()); });
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(double_free, {
    .name = "memory/double_free",
    .mistake = "Two copies of an object each free the same device pointer.",
    .remedy = "Give each allocation one owner, which can be moved but not copied.",
    .expected = {.error = cudaErrorInvalidValue, .point = Point::call, .step = "second cudaFree"},
}) {
  void* original = nullptr;
  check(cudaMalloc(&original, 4000), "cudaMalloc");
  void* const copy = trial.faulty() ? original : std::exchange(original, nullptr);
  trial.call("first cudaFree", [&] { return cudaFree(copy); });
  trial.call("second cudaFree", [&] { return cudaFree(original); });
  fill_and_verify(trial);
}

}  // namespace cufault::faults
