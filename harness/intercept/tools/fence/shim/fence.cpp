// The shim half of `fence`: the calls at which it checks.

#include <optional>

#include <cufault/fence/messages.hpp>
#include <cufault/shim/allocator.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/session.hpp>
#include <cufault/shim/tool.hpp>

#include "fault_tracker.hpp"
#include "fence_allocator.hpp"

namespace cufault::shim {
namespace {

class Fence final : public Tool {
 public:
  Fence(const FenceSettings& settings, Session& session)
      : is_blocking_(settings.blocking),
        session_(&session),
        faults_(settings.blocking, session),
        allocator_(settings, session) {}

  /// Any call may be the first to return a kernel's fault.
  [[nodiscard]] EventMask wants() const override { return all_events; }

  Allocator& wrap(Allocator& upstream) override {
    allocator_.set_upstream(upstream);
    return allocator_;
  }

  CUresult intercept(const Event& event, const Run& next) override {
    if (const auto* const release = event.as<ContextRelease>()) {
      check_before_release(release->context);
    }
    // The name is looked up first, since the driver may not answer once the kernel has faulted.
    const bool starts_kernel =
        event.is_among(events<Launch, GraphLaunch>) && !is_capturing(event.stream);
    const Kernel* const kernel =
        starts_kernel ? &session_->kernels().of(event.function()) : nullptr;

    const CUresult result = next();

    if (kernel != nullptr) {
      faults_.note_launch(*kernel, event.stream, result);
    }
    if (result != CUDA_SUCCESS) {
      after_failure(event, result);
    } else if (kernel != nullptr && is_blocking_) {
      allocator_.check_redzones(nullptr, kernel->name);
    } else {
      after_success(event);
    }
    return result;
  }

  void before_exit() override { check_before_release(nullptr); }

  void after_exit() override {
    // After a fault nothing can be freed.
    allocator_.finish(!faults_.has_seen_fault() && !session_->has_injected_fault());
  }

 private:
  void after_success(const Event& event) {
    const auto* const alloc = event.as<Alloc>();
    const auto* const peer = event.as<PeerAccess>();
    if (alloc != nullptr && alloc->kind == MemoryKind::pinned) {
      allocator_.count_unfenced(Unfenced::host);
    } else if (alloc != nullptr && alloc->kind == MemoryKind::physical) {
      allocator_.count_unfenced(Unfenced::mapped);
    } else if (peer != nullptr && peer->owner != nullptr) {
      allocator_.give_peer_access(peer->owner);
    } else if (const auto* const end = event.as<ContextEnd>()) {
      allocator_.forget(end->context);
    }
  }

  void after_failure(const Event& event, CUresult result) {
    faults_.note_result(result, event.entry.name);
    const auto* const exported = event.as<IpcExport>();
    if (exported == nullptr || faults_.has_seen_fault()) {
      return;
    }
    const auto allocation = session_->allocations().find(exported->address);
    if (const auto site = allocation ? allocator_.site_of(allocation->start) : std::nullopt) {
      session_->log().add(IpcFailure{*site});
    }
  }

  /// Checks the context's allocations, or all if it is null, while they can still be read.
  void check_before_release(CUcontext context) {
    for (CUcontext each : allocator_.contexts()) {
      if (context == nullptr || each == context) {
        const ScopedContext scope(each);
        faults_.note_result(driver().cuCtxSynchronize(), "");
        allocator_.check_redzones(each, "");
      }
    }
  }

  bool is_blocking_;
  Session* session_;
  FaultTracker faults_;
  FenceAllocator allocator_;
};

const ToolRegistration<Fence, FenceSettings> fence_registration;

}  // namespace

}  // namespace cufault::shim
