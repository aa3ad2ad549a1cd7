#include <algorithm>

#include <cufault/model/observation.hpp>

namespace cufault {

const Step* failed_step(const Observation& observation) {
  const auto step = std::ranges::find(observation.steps, StepState::failed, &Step::state);
  return step == observation.steps.end() ? nullptr : &*step;
}

bool step_detected(const Observation& observation) {
  const Step* const step = failed_step(observation);
  return step != nullptr && (step->error != 0 || step->status || step->exception);
}

std::optional<Finding> tool_finding(const Observation& observation) {
  const std::optional<Report>& report = observation.report;
  if (!report || (report->finding == Finding::api_error && step_detected(observation))) {
    return std::nullopt;
  }
  return report->finding;
}

bool gpu_work_pending(const Observation& observation, GpuUse use) {
  if (observation.sticky) {
    return false;  // The stickiness check has drained the GPU.
  }
  const bool on_gpu = use != GpuUse::never;
  bool pending = false;
  for (const Step& step : observation.steps) {
    if (step.point == Point::sync && step.state != StepState::running) {
      pending = false;
    } else if (step.point == Point::launch || (on_gpu && !is_silent(step.point))) {
      pending = true;  // A library's call may launch work as well.
    }
  }
  return pending || (on_gpu && observation.stickiness_check_begun);
}

}  // namespace cufault
