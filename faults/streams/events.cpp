// Misuse of events, streams and callbacks.

#include "../support/delay.hpp"
#include "../support/fill.hpp"

namespace cufault::faults {
namespace {

void verify_elapsed(Trial& trial, cudaEvent_t start, cudaEvent_t end) {
  float milliseconds = -1;
  trial.call("cudaEventElapsedTime",
             [&] { return cudaEventElapsedTime(&milliseconds, start, end); });
  trial.verify("there is a time", milliseconds >= 0);
}

}  // namespace

CUFAULT_CASE(elapsed_time_before_the_end, {
    .name = "streams/elapsed_time_before_the_end",
    .mistake = "cudaEventElapsedTime is called before the GPU has reached the second event.",
    .remedy = "Call cudaEventSynchronize on the second event first.",
    .expected = seen_on_h100(may_go_unreported(failed_call(cudaErrorNotReady))),
    .under = masked_by({Detector::blocking}),
    .alone = true,
}) {
  const Event start;
  const Event end;
  start.record(trial.stream());
  trial.launch([&] { keep_busy(trial.stream()); });
  end.record(trial.stream());
  if (!trial.faulty()) {
    check(cudaEventSynchronize(end.get()), "cudaEventSynchronize");
  }
  verify_elapsed(trial, start.get(), end.get());
}

CUFAULT_CASE(event_never_recorded, {
    .name = "streams/event_never_recorded",
    .mistake = "A timer's start event is recorded twice, and its end event never.",
    .remedy = "Record both events before asking for the time between them.",
    .expected = failed_call(cudaErrorInvalidResourceHandle),
}) {
  const Event start;
  const Event end;
  start.record(trial.stream());
  (trial.faulty() ? start : end).record(trial.stream());
  trial.sync();
  verify_elapsed(trial, start.get(), end.get());
}

CUFAULT_CASE(event_without_timing, {
    .name = "streams/event_without_timing",
    .mistake = "An event that was made with cudaEventDisableTiming, for ordering, is used as a "
               "timer.",
    .remedy = "Keep separate events for timing.",
    .expected = failed_call(cudaErrorInvalidResourceHandle),
}) {
  const Event start;
  cudaEvent_t end = nullptr;
  check(cudaEventCreateWithFlags(&end, trial.faulty() ? cudaEventDisableTiming : cudaEventDefault),
        "cudaEventCreateWithFlags");
  start.record(trial.stream());
  check(cudaEventRecord(end, trial.stream()), "cudaEventRecord");
  trial.sync();
  verify_elapsed(trial, start.get(), end);
}

CUFAULT_CASE(priority_and_flags_swapped, {
    .name = "streams/priority_and_flags_swapped",
    .mistake = "cudaStreamCreateWithPriority is given the priority before the flags.",
    .remedy = "Give the flags first.",
    .expected = failed_call(cudaErrorInvalidValue),
    .needs = {.attributes = {{cudaDevAttrStreamPrioritiesSupported, "stream priorities"}}},
}) {
  constexpr int high = -1;
  cudaStream_t stream = nullptr;
  trial.call("cudaStreamCreateWithPriority", [&] {
    return trial.faulty() ? cudaStreamCreateWithPriority(&stream, static_cast<unsigned>(high),
                                                         cudaStreamNonBlocking)
                          : cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, high);
  });
  int priority = 0;
  check(cudaStreamGetPriority(stream, &priority), "cudaStreamGetPriority");
  trial.verify("the stream has the priority", priority == high);
}

CUFAULT_CASE(cuda_call_in_callback, {
    .name = "streams/cuda_call_in_callback",
    .mistake = "A host function in a stream calls CUDA.",
    .remedy = "Have the host function signal a thread of your own, which makes the call.",
    .expected = seen_on_h100(may_go_unreported(failed_call(cudaErrorNotPermitted))),
}) {
  struct Job {
    Stream other;
    bool calls_cuda;
    bool ran = false;
    cudaError_t result = cudaSuccess;
  } job{.other = {}, .calls_cuda = trial.faulty()};
  const auto callback = [](void* data) {
    Job& own = *static_cast<Job*>(data);
    own.ran = true;
    if (own.calls_cuda) {
      own.result = cudaStreamQuery(own.other.get());  // A call that cannot wait, or deadlock.
    }
  };
  check(cudaLaunchHostFunc(trial.stream(), callback, &job), "cudaLaunchHostFunc");
  trial.sync();
  trial.call("the callback's call", [&] { return job.result; });
  trial.verify("the callback ran", job.ran);
}

}  // namespace cufault::faults
