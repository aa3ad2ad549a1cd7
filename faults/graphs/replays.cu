// Graphs that are captured without complaint, and do not do what the code did.

#include "../support/fill.cuh"
#include "../support/graph.hpp"
#include "../support/values.hpp"

namespace cufault::faults {
namespace {

__global__ void count_step(int* step) { ++*step; }

__global__ void store_value(int* target, int value) { *target = value; }

}  // namespace

CUFAULT_CASE(argument_frozen_at_capture, {
    .name = "graphs/argument_frozen_at_capture",
    .mistake = "The step number is a kernel's argument, so every replay uses the one that was "
               "captured.",
    .remedy = "Keep what changes between replays in device memory.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  constexpr int steps = 3;
  Buffer<int> counter = zeros(trial, 1);
  int step = 0;
  Capture capture(trial.stream());
  if (trial.faulty()) {
    store_value<<<1, 1, 0, trial.stream()>>>(counter.data(), ++step);
  } else {
    count_step<<<1, 1, 0, trial.stream()>>>(counter.data());
  }
  const GraphExec graph = instantiate(capture.end());
  for (step = 1; step <= steps; ++step) {
    replay(trial, graph);
  }
  sync_and_verify(trial, "the kernel knows the last step", counter, {steps});
}

CUFAULT_CASE(input_rebound_and_not_copied, {
    .name = "graphs/input_rebound_and_not_copied",
    .mistake = "A new batch is assigned to the input's variable, and the graph goes on reading the "
               "old address.",
    .remedy = "Copy each batch into the buffer that was captured.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  Buffer<int> input = zeros(trial);
  Buffer<int> output = zeros(trial);
  Capture capture(trial.stream());
  queue_copy(trial.stream(), output, input.data());
  const Graph graph = capture.end();
  Buffer<int> batch(std::vector<int>(input.size(), fill_value), trial.stream());
  if (trial.faulty()) {
    std::swap(input, batch);
  } else {
    queue_copy(trial.stream(), input, batch.data());
  }
  replay_and_verify(trial, graph, output);
}

CUFAULT_CASE(kernel_left_out_of_capture, {
    .name = "graphs/kernel_left_out_of_capture",
    .mistake = "An extension launches on a stream of its own, so its kernel runs once at capture "
               "and never in a replay.",
    .remedy = "Launch on the stream that is being captured.",
    .expected = wrong_result(),
    .risk = Risk::quiet,
}) {
  Buffer<int> hidden = zeros(trial);
  Buffer<int> output = zeros(trial);
  const Stream own;
  Capture capture(trial.stream());
  queue_fill(trial.faulty() ? own.get() : trial.stream(), hidden);
  queue_copy(trial.stream(), output, hidden.data());
  const Graph graph = capture.end();
  trial.sync("after the capture");
  check(cudaMemsetAsync(hidden.data(), 0, hidden.bytes(), trial.stream()), "cudaMemsetAsync");
  replay_and_verify(trial, graph, output);
}

CUFAULT_CASE(capture_taken_for_a_run, {
    .name = "graphs/capture_taken_for_a_run",
    .mistake = "The first step is captured and its output used, but a capture runs nothing.",
    .remedy = "Launch the graph once after capturing it.",
    .expected = wrong_result(),
    .under = caught_by_shake(),
    .risk = Risk::quiet,
}) {
  Buffer<int> values = uncleared(trial);
  const GraphExec graph = instantiate(graph_of_fill(trial, values));
  if (!trial.faulty()) {
    replay(trial, graph);
  }
  sync_and_verify_filled(trial, values);
}

}  // namespace cufault::faults
