#include "trial_state.hpp"

#include <cufault/model/detector_rules.hpp>
#include <cufault/model/protocol.hpp>

#include "test_kernel.hpp"

namespace cufault::detail {
namespace {

/// Runs `action`, and notes in `step` what it returned or threw. Returns whether that is a failure.
bool fails(Step& step, const std::function<Returned()>& action) {
  constexpr std::size_t max_message_bytes = 4096;
  try {
    const Returned returned = action();
    step.error = returned.error;
    step.status = returned.status;
  } catch (const std::exception& thrown) {
    step.exception = std::string_view(thrown.what()).substr(0, max_message_bytes);
    if (const auto* const error = dynamic_cast<const Error*>(&thrown)) {
      step.error = static_cast<int>(error->code());
    } else if (const auto* const soft = dynamic_cast<const CheckError*>(&thrown)) {
      const CheckFailure& failure = soft->failure();
      step.check = {failure.claim, failure.position, to_string(failure.value), failure.count};
    }
  }
  return step.error != 0 || step.status || step.exception;
}

}  // namespace

void TrialState::run(const std::function<void(Trial&)>& body) {
  try {
    run_body(body);
  } catch (const StepFailed&) {  // NOLINT(bugprone-empty-catch): the step has reported itself.
  } catch (const Skipped& skipped) {
    gate_.open();
    if (stream_) {
      cudaStreamSynchronize(stream_->get());  // A gate that is still queued must not outlive us.
    }
    channel_->send(protocol::skipped(skipped.reason));
    return;
  }
  channel_->send(protocol::stickiness_check_begun());
  const bool sticky = gpu_use_ != GpuUse::never && context_lost();
  channel_->send(gate_.expired()
                     ? protocol::broken("the gate expired: a call between close_gate() and sync() "
                                        "waited for the GPU, or the host stalled for 1 s")
                     : protocol::finished(sticky));
}

void TrialState::run_body(const std::function<void(Trial&)>& body) {
  Trial trial(*this);
  Step outside{.name = "a call outside the case's steps", .declared = false};
  if (fails(outside, [&] {
        body(trial);
        return Returned{};
      })) {
    end_step(outside, true);
  }
  gate_.open();
  if (gpu_use_ != GpuUse::never) {
    // Surfaces an error that the body caused and never checked for.
    take_step({.point = Point::sync, .name = "the end of the case", .declared = false}, [&] {
      const Returned waited = wait_for_device();
      return waited.error != 0 ? waited : Returned{.error = static_cast<int>(cudaGetLastError())};
    });
  }
}

bool TrialState::context_lost() {
  auto capture = cudaStreamCaptureStatusNone;
  if (stream_ && cudaStreamIsCapturing(stream_->get(), &capture) == cudaSuccess &&
      capture != cudaStreamCaptureStatusNone) {
    cudaGraph_t abandoned = nullptr;
    cudaStreamEndCapture(stream_->get(), &abandoned);
  }
  // Reading the last error clears even a sticky one, so only real work shows which it was.
  cudaGetLastError();
  return !run_test_kernel().succeeded();
}

cudaStream_t TrialState::stream() {
  if (!stream_) {
    stream_.emplace();
  }
  return stream_->get();
}

Checks TrialState::checks() {
  if (detector_ == Detector::soft && !check_log_) {
    check_log_.emplace();
  }
  return check_log_ ? Checks::soft(*check_log_) : Checks::hard();
}

Returned TrialState::wait_for_device() {
  const cudaError_t waited = cudaDeviceSynchronize();
  if (waited == cudaSuccess && check_log_) {
    check_log_->throw_if_failed();
  }
  return {.error = static_cast<int>(waited)};
}

void TrialState::close_gate() {
  checks();  // Behind the gate, allocating the log might wait for it.
  // A launch that blocks would wait for the gate, and makes the point exact by itself.
  if (!rules_of(detector_).launches_block) {
    gate_.close(stream());
  }
}

void TrialState::take_step(Step step, const std::function<Returned()>& action) {
  channel_->send(protocol::step(step));
  const bool failed = fails(step, action);
  end_step(std::move(step), failed);
}

void TrialState::end_step(Step step, bool failed) {
  step.state = failed ? StepState::failed : StepState::ok;
  channel_->send(protocol::step(step));
  if (failed) {
    gate_.open();  // Before the body unwinds, because freeing its buffers waits for the GPU.
    throw StepFailed{};
  }
}

}  // namespace cufault::detail
