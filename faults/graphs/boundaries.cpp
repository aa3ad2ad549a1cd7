// Captures that begin, end, fork or join in the wrong place.

#include "../support/delay.hpp"
#include "../support/fill.hpp"
#include "../support/graph.hpp"
#include "../support/thread.hpp"

namespace cufault::faults {

CUFAULT_CASE(capture_of_default_stream, {
    .name = "graphs/capture_of_default_stream",
    .mistake = "A capture is begun on the legacy default stream.",
    .remedy = "Capture a stream that you created.",
    .expected = seen_on_h100(failed_call(cudaErrorStreamCaptureUnsupported)),
}) {
  Buffer<int> values = zeros(trial);
  cudaStream_t stream = trial.faulty() ? cudaStreamLegacy : trial.stream();
  trial.call("cudaStreamBeginCapture",
             [&] { return cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal); });
  queue_fill(stream, values);
  replay_and_verify(trial, end_capture(stream), values);
}

CUFAULT_CASE(nested_capture, {
    .name = "graphs/nested_capture",
    .mistake = "A library that makes graphs of its own is called inside a capture, and begins "
               "another.",
    .remedy = "Ask cudaStreamIsCapturing first, and launch directly if it says so.",
    .expected = seen_on_h100(failed_call(cudaErrorIllegalState)),
}) {
  Buffer<int> values = zeros(trial);
  Capture capture(trial.stream());
  trial.call("call the library", [&] {
    if (trial.faulty()) {
      graph_of_fill(trial, values);
    } else {
      queue_fill(trial.stream(), values);
    }
  });
  end_and_replay(trial, capture, values);
}

CUFAULT_CASE(fork_never_joined, {
    .name = "graphs/fork_never_joined",
    .mistake = "A capture forks work to a side stream, and ends without joining it.",
    .remedy = "Have the capturing stream wait for each side stream before the capture ends.",
    .expected = failed_call(cudaErrorStreamCaptureUnjoined),
}) {
  Buffer<int> values = zeros(trial);
  const Stream side;
  Capture capture(trial.stream());
  wait_for(side.get(), trial.stream());
  queue_fill(side.get(), values);
  if (!trial.faulty()) {
    wait_for(trial.stream(), side.get());
  }
  end_and_replay(trial, capture, values);
}

CUFAULT_CASE(ended_on_side_stream, {
    .name = "graphs/ended_on_side_stream",
    .mistake = "A capture is ended on the current stream, which by then is a side stream.",
    .remedy = "End a capture on the stream where it began.",
    .expected = failed_call(cudaErrorStreamCaptureUnmatched),
}) {
  Buffer<int> values = zeros(trial);
  const Stream side;
  const Capture capture(trial.stream());
  wait_for(side.get(), trial.stream());
  queue_fill(side.get(), values);
  wait_for(trial.stream(), side.get());
  Graph graph;
  trial.call("cudaStreamEndCapture",
             [&] { graph = end_capture(trial.faulty() ? side.get() : trial.stream()); });
  replay_and_verify(trial, graph, values);
}

CUFAULT_CASE(ended_on_another_thread, {
    .name = "graphs/ended_on_another_thread",
    .mistake = "A task begins a capture on one thread of a pool, and is resumed on another to end "
               "it.",
    .remedy = "Stay on one thread, or capture with cudaStreamCaptureModeRelaxed.",
    .expected = failed_call(cudaErrorStreamCaptureWrongThread),
}) {
  Buffer<int> values = zeros(trial);
  Capture capture(trial.stream(),
                  trial.faulty() ? cudaStreamCaptureModeGlobal : cudaStreamCaptureModeRelaxed);
  queue_fill(trial.stream(), values);
  Graph graph;
  trial.call("cudaStreamEndCapture", [&] { graph = on_new_thread([&] { return capture.end(); }); });
  replay_and_verify(trial, graph, values);
}

CUFAULT_CASE(wait_for_uncaptured_work, {
    .name = "graphs/wait_for_uncaptured_work",
    .mistake = "Captured code waits for an upload that was queued on a stream outside the capture.",
    .remedy = "Wait for outside work before the capture begins, or before each replay.",
    .expected = failed_call(cudaErrorStreamCaptureIsolation, "wait for the upload"),
}) {
  Buffer<int> input = zeros(trial);
  Buffer<int> values = zeros(trial);
  const Stream uploads;
  queue_fill(uploads.get(), input);
  const auto wait = [&] { wait_for(trial.stream(), uploads.get()); };
  if (!trial.faulty()) {
    trial.call("wait for the upload", wait);
  }
  Capture capture(trial.stream());
  if (trial.faulty()) {
    trial.call("wait for the upload", wait);
  }
  queue_copy(trial.stream(), values, input.data());
  end_and_replay(trial, capture, values);
}

CUFAULT_CASE(two_captures_joined, {
    .name = "graphs/two_captures_joined",
    .mistake = "Each of two streams begins a capture of its own, and then one waits for the other.",
    .remedy = "Begin on one stream, and bring the other in by having it wait for an event.",
    .expected = failed_call(cudaErrorStreamCaptureMerge, "join"),
}) {
  Buffer<int> values = zeros(trial);
  const Stream side;
  Capture capture(trial.stream());
  std::optional<Capture> second;
  if (trial.faulty()) {
    second.emplace(side.get());
  } else {
    wait_for(side.get(), trial.stream());
  }
  queue_fill(side.get(), values);
  trial.call("join", [&] { wait_for(trial.stream(), side.get()); });
  end_and_replay(trial, capture, values);
}

}  // namespace cufault::faults
