#include <cufault/base/text.hpp>
#include <cufault/execute/gpu_watch.hpp>

namespace cufault {

void GpuWatch::wait_until_healthy() {
  if (halt_reason()) {
    throw Stopped();
  }
}

void GpuWatch::check(const SuiteClient& suite, const std::string& after_case) {
  const std::scoped_lock lock(
      mutex_);  // Held throughout, which is what makes wait_until_healthy() wait.
  if (halt_) {
    return;
  }
  const GpuStatus now = suite.examine_gpu(RequestKind::health);
  if (now.state != GpuState::ready) {
    halt_ = concat("after ", after_case, " the GPU no longer computes: ", now.reason);
  }
}

void GpuWatch::halt(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  halt_ = halt_.value_or(reason);
}

std::optional<std::string> GpuWatch::halt_reason() {
  const std::scoped_lock lock(mutex_);
  return halt_;
}

}  // namespace cufault
