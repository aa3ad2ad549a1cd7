// The shim half of `fence --no-guards`: it names the kernel of a fault, and leaves the program's
// memory and streams as they are.

#include <atomic>
#include <cstdint>
#include <string>

#include <cufault/errors/error_codes.hpp>
#include <cufault/fence/messages.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/tool.hpp>

#include "fault_tracker.hpp"
#include "fence_state.hpp"

namespace cufault::shim {
namespace {

class FaultWatch final : public Tool {
 public:
  FaultWatch(const FaultWatchSettings& settings, Session& session)
      : state_({.dumps_core = settings.dumps_core}, session), faults_(state_) {}

  /// Any call may be the first to return a kernel's fault.
  [[nodiscard]] EventMask wants() const override { return all_events; }

  CUresult intercept(const Event& event, const Run& next) override {
    if (FaultTracker::is_forked_child()) {
      return next();
    }
    if (const auto* const end = event.as<ContextEnd>()) {
      state_.checks.forget(end->context);
      const auto lock = state_.slots.lock();
      state_.graphs.forget(end->context);
      return next();
    }
    if (const auto* const release = event.as<ContextRelease>()) {
      wait_for(release->context);
    } else if (!event.is_among(events<Init, Unmap>)) {
      state_.checks.set_up();
    }
    const bool is_launch = event.is_among(events<Launch, GraphLaunch>);
    const CUresult result = is_launch ? launch(event, next) : next();
    if (event.as<Init>() != nullptr && result == CUDA_SUCCESS) {
      faults_.start();
    } else if (event.is_among(events<CaptureBegin, CaptureEnd>)) {
      follow_capture(event, result);
    }
    const bool has_waited =
        event.is_among(events<Sync, Copy>) || (is_launch && faults_.launches_block());
    return faults_.review(result, event.entry.name, has_waited);
  }

  void respond(const Request& request, Answer& answer) override {
    if (request.verb != "check") {
      return;
    }
    if (state_.has_active_capture()) {
      answer["capturing"] = "1";
    } else {
      wait_for(nullptr);
      faults_.forget_launches();
    }
    faults_.describe(answer);
    answer["launches"] = std::to_string(launches_);
  }

  void before_exit() override {
    if (!FaultTracker::is_forked_child()) {
      wait_for(nullptr);
    }
  }

 private:
  CUresult launch(const Event& event, const Run& next) {
    if (may_be_capturing_ && is_capturing(event.stream)) {
      return next();
    }
    Session& session = *state_.session;
    // The name is looked up first, since the driver may not answer once the kernel has faulted.
    LaunchFacts facts{&session.kernels().of(event.function()), session.stacks().current()};
    const CUresult result = next();
    const bool is_queued = result == CUDA_SUCCESS;
    if (is_queued || (faults_.launches_block() && is_kernel_fault(result))) {
      StreamPosition position = session.streams().position_of(event.stream);
      position.operations += is_queued ? 0 : 1;
      // With a dump a wait proves nothing, so the launch stays a suspect until the next `check`.
      faults_.note_launch({.number = ++launches_,
                           .facts = std::move(facts),
                           .position = position,
                           .is_checked = false,
                           .is_grouped = faults_.dumps_core() && !faults_.launches_block(),
                           .is_graph = event.as<GraphLaunch>() != nullptr,
                           .graph = {}});
    }
    return result;
  }

  void follow_capture(const Event& event, CUresult result) {
    const auto lock = state_.slots.lock();
    if (event.as<CaptureEnd>() != nullptr) {
      state_.graphs.end_capture(event.stream, false);  // Nothing is kept of a graph.
    } else if (result == CUDA_SUCCESS) {
      state_.graphs.begin_capture(event.stream);
    }
    may_be_capturing_ = state_.graphs.has_active_capture();
  }

  /// For that context, or for all if it is null.
  void wait_for(CUcontext context) {
    for (CUcontext each : state_.checks.contexts()) {
      if (context == nullptr || each == context) {
        const ScopedContext scope(each);
        // A wait for a faulty store can return before the dump begins, unless a kernel follows. The
        // first follows the default stream's work, and the second every other stream's.
        for (int round = 0; round < 2; ++round) {
          constexpr std::uint64_t no_launch = ~std::uint64_t{0};
          state_.checks.check({}, CU_STREAM_LEGACY, no_launch);
          faults_.wait_for_context();
        }
      }
    }
  }

  FenceState state_;
  FaultTracker faults_;
  std::atomic<std::uint64_t> launches_{0};
  std::atomic<bool> may_be_capturing_{false};
};

const ToolRegistration<FaultWatch, FaultWatchSettings> fault_watch_registration;

}  // namespace
}  // namespace cufault::shim
