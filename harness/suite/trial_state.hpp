#pragma once

#include <functional>
#include <optional>
#include <string>

#include <cufault/core/stream.hpp>
#include <cufault/model/environment.hpp>
#include <cufault/model/observation.hpp>
#include <cufault/suite/detail/channel.hpp>
#include <cufault/suite/trial.hpp>

#include "stream_gate.hpp"

namespace cufault::detail {

// These unwind a case's body. They are no std::exception, so that a case's handlers let them by.
struct StepFailed {};
struct Skipped {
  std::string reason;
};

/// One process's run of a case: its body, then the stickiness check, each reported as it happens.
class TrialState {
 public:
  TrialState(const Channel& channel, Role role, Detector detector, GpuUse gpu_use)
      : channel_(&channel), role_(role), detector_(detector), gpu_use_(gpu_use) {}

  void run(const std::function<void(Trial&)>& body);

  [[nodiscard]] Role role() const { return role_; }
  cudaStream_t stream();
  Checks checks();
  /// Throws CheckError if the work succeeded and a soft check failed.
  Returned wait_for_device();
  void close_gate();
  void open_gate() { gate_.open(); }

  /// These two throw StepFailed if the step fails.
  void take_step(Step step, const std::function<Returned()>& action);
  void end_step(Step step, bool failed);

 private:
  void run_body(const std::function<void(Trial&)>& body);
  bool context_lost();

  const Channel* channel_;
  Role role_;
  Detector detector_;
  GpuUse gpu_use_;
  StreamGate gate_;
  std::optional<Stream> stream_;
  std::optional<CheckLog> check_log_;
};

}  // namespace cufault::detail
