// Says where a program was at its deadline, and tells a hang on the host from one that may have
// left a kernel running.

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include <cufault/intercept/hang_probe.hpp>
#include <cufault/shim/background_thread.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/session.hpp>
#include <cufault/shim/stack.hpp>

namespace cufault::shim {
namespace {

class HangProbe final : public Tool {
 public:
  HangProbe(const HangProbeSettings& settings, const Session& session)
      : deadline_(std::chrono::nanoseconds(settings.deadline)),
        log_(&session.log()),
        counters_(&log_->counters<HangProbeCounters>()) {}

  [[nodiscard]] EventMask wants() const override { return all_events; }

  CUresult before(const Event& event) override {
    std::call_once(started_, [this] { start_background_thread([this] { probe(); }); });
    const auto thread = static_cast<pid_t>(syscall(SYS_gettid));
    CUcontext context = current_context();
    const std::scoped_lock lock(mutex_);
    if (const auto* const end = event.as<ContextEnd>()) {
      contexts_.erase(end->context);
    } else if (context != nullptr && !event.is_among(events<Init, ContextRelease, OtherCall>)) {
      contexts_.insert(context);
    }
    last_thread_ = thread;
    last_call_ = event.entry.name;
    return CUDA_SUCCESS;
  }

 private:
  void probe() {
    std::this_thread::sleep_until(deadline_);
    ++shared(counters_->late_processes);
    std::unique_lock lock(mutex_);
    const auto gpu_is_idle = std::async(std::launch::async, [this, contexts = contexts_] {
      for (CUcontext context : contexts) {
        const ScopedContext scope(context);
        driver().cuCtxSynchronize();  // An error also means that nothing runs.
      }
      ++shared(counters_->idle_processes);
    });
    lock.unlock();
    // A thread that is stopped for its stack may hold a lock of the driver's, so the GPU goes
    // first. The launcher ends the program two seconds after the deadline.
    gpu_is_idle.wait_for(std::chrono::milliseconds(1500));

    lock.lock();
    const pid_t caller = last_thread_;
    const char* const call = last_call_;
    lock.unlock();
    log_thread(caller, call);
    if (caller != getpid()) {
      log_thread(getpid(), "");
    }
  }

  void log_thread(pid_t thread, const char* last_call) const {
    const Stack stack = stop_for_stack(thread).value_or(Stack{});
    log_->add(HungThread{{.function = last_call, .stack = frames_of(stack)}});
  }

  std::chrono::steady_clock::time_point deadline_;
  const ShimLogWriter* log_;
  HangProbeCounters* counters_;
  std::once_flag started_;
  std::mutex mutex_;
  std::set<CUcontext> contexts_;
  pid_t last_thread_ = 0;
  const char* last_call_ = "";
};

const ToolRegistration<HangProbe, HangProbeSettings> hang_probe_registration;

}  // namespace
}  // namespace cufault::shim
