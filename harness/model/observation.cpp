#include <algorithm>

#include <cufault/model/observation.hpp>

namespace cufault {

const Step* failed_step(const Observation& observation) {
  const auto step = std::ranges::find(observation.steps, StepState::failed, &Step::state);
  return step == observation.steps.end() ? nullptr : &*step;
}

bool detected(const Observation& observation) {
  const Step* const step = failed_step(observation);
  return step != nullptr && (step->error != 0 || step->status || step->exception);
}

bool gpu_work_pending(const Observation& observation, GpuUse use) {
  if (observation.sticky) {
    return false;  // The aftermath check has drained the GPU.
  }
  bool launched = false;
  bool in_call = observation.aftermath_begun;
  for (const Step& step : observation.steps) {
    const bool running = step.state == StepState::running;
    if (step.point == Point::launch) {
      launched = true;
    } else if (step.point == Point::sync && !running) {
      launched = false;
    }
    in_call = in_call || running;
  }
  // A call that never returned may be waiting for work that a library launched.
  return launched || (in_call && use != GpuUse::never);
}

}  // namespace cufault
