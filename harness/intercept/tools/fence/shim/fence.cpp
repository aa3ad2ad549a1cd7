// The shim half of `fence`: which of its parts each call goes to.

#include <string>

#include <cufault/fence/messages.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/tool.hpp>

#include "aligned_textures.hpp"
#include "coverage.hpp"
#include "fault_tracker.hpp"
#include "fence_allocator.hpp"
#include "fence_state.hpp"
#include "work_tracker.hpp"

namespace cufault::shim {
namespace {

CUdevice device_of(CUcontext context) {
  const ScopedContext scope(context);
  CUdevice device = 0;
  driver().cuCtxGetDevice(&device);
  return device;
}

class Fence final : public Tool {
 public:
  Fence(const FenceSettings& settings, Session& session)
      : state_(settings, session),
        faults_(state_),
        groups_(state_, faults_),
        textures_(state_),
        work_(state_, faults_, groups_, textures_),
        allocator_(state_) {}

  /// Any call may be the first to return a kernel's fault.
  [[nodiscard]] EventMask wants() const override { return all_events; }

  Allocator& wrap(Allocator& upstream) override {
    allocator_.set_upstream(upstream);
    return allocator_;
  }

  CUresult intercept(const Event& event, const Run& next) override {
    if (FaultTracker::is_forked_child()) {
      // A pool's free would still succeed.
      return event.as<Free>() != nullptr && allocator_.has_tensors() ? CUDA_SUCCESS : next();
    }
    if (const auto* const end = event.as<ContextEnd>()) {
      forget(end->context);
      return next();
    }
    if (!event.is_among(events<Init, ContextRelease, Unmap>)) {
      state_.checks.set_up();
    }
    const bool has_waited = may_wait(event);
    const CUresult result = run(event, next);
    if (result == CUDA_SUCCESS) {
      after_success(event);
    }
    if (has_waited || result != CUDA_SUCCESS || event.is_among(events<Launch, GraphLaunch>)) {
      state_.checks.log_findings();
    }
    return faults_.review(result, event.entry.name, has_waited);
  }

  void respond(const Request& request, Answer& answer) override {
    if (request.verb != "check") {
      return;
    }
    if (state_.has_active_capture()) {
      answer["capturing"] = "1";
    } else {
      check_before_release(nullptr);
    }
    faults_.describe(answer);
    answer["launches"] = std::to_string(work_.launches());
    describe_coverage(state_.log.counters(), state_.settings, answer);
  }

  void before_exit() override {
    if (!FaultTracker::is_forked_child()) {
      check_before_release(nullptr);
    }
  }

  void after_exit() override {
    // After a fault nothing can be freed.
    allocator_.finish(!faults_.has_seen_fault() && !state_.session->has_injected_fault());
  }

 private:
  CUresult run(const Event& event, const Run& next) {
    if (event.is_among(events<Launch, GraphLaunch, Copy, Memset>)) {
      return work_.run(event, next);
    }
    if (event.as<Alloc>() != nullptr) {
      const CUresult result = next();
      if (result != CUDA_ERROR_OUT_OF_MEMORY) {
        return result;
      }
      groups_.flush_all(current_context());
      return allocator_.release_cache() ? next() : result;
    }
    if (const auto* const texture = event.as<TextureCreate>()) {
      return textures_.create(*texture, next);
    }
    if (const auto* const texture = event.as<TextureDestroy>()) {
      return textures_.destroy(texture->texture, next);
    }
    if (const auto* const exported = event.as<IpcExport>()) {
      return refuse_ipc(exported->address) ? CUDA_ERROR_INVALID_VALUE : next();
    }
    if (event.as<CaptureEnd>() != nullptr) {
      const CUresult result = next();
      const auto lock = state_.slots.lock();
      state_.graphs.end_capture(event.stream, result == CUDA_SUCCESS);
      state_.cache.unpin();
      return result;
    }
    prepare(event);
    return next();
  }

  void prepare(const Event& event) {
    const auto* const sync = event.as<Sync>();
    if (sync != nullptr && sync->scope == Sync::Scope::context) {
      groups_.flush_all(sync->context != nullptr ? sync->context : current_context());
    } else if ((sync != nullptr && sync->scope == Sync::Scope::stream) ||
               event.is_among(events<EventRecord, StreamDestroy>)) {
      groups_.flush(event.stream);
    } else if (event.as<CaptureBegin>() != nullptr) {
      work_.prepare_capture(event.stream);
    } else if (const auto* const freed = event.as<Free>()) {
      textures_.forget_source(freed->address);
    } else if (const auto* const release = event.as<ContextRelease>()) {
      check_before_release(release->context);
    }
  }

  void after_success(const Event& event) {
    if (event.as<Init>() != nullptr) {
      faults_.start();
    } else if (const auto* const alloc = event.as<Alloc>()) {
      allocator_.count_other(*alloc);
    } else if (const auto* const unmap = event.as<Unmap>()) {
      allocator_.count_unmapped({unmap->address, unmap->bytes});
    } else if (const auto* const peer = event.as<PeerAccess>();
               peer != nullptr && peer->owner != nullptr) {
      allocator_.give_peer_access(device_of(peer->owner), device_of(current_context()));
    } else if (const auto* const access = event.as<PoolAccess>()) {
      give_pool_access(*access);
    } else if (event.is_among(events<CaptureBegin, EventRecord, GraphInstantiate, GraphDestroy>)) {
      follow_graphs(event);
    }
  }

  void follow_graphs(const Event& event) {
    const auto lock = state_.slots.lock();
    GraphTable& graphs = state_.graphs;
    if (event.as<CaptureBegin>() != nullptr) {
      graphs.begin_capture(event.stream);
      FenceState::last_work = {event.stream, captured_graph(event.stream)};
    } else if (const auto* const made = event.as<GraphInstantiate>()) {
      graphs.instantiate(*made->executable, made->graph);
    } else if (const auto* const destroyed = event.as<GraphDestroy>()) {
      graphs.destroy(destroyed->handle);
      state_.cache.unpin();
    } else if (const CapturePointer capture = graphs.has_active_capture()
                                                  ? graphs.find(captured_graph(event.stream))
                                                  : nullptr) {
      capture->may_have_forked = true;
    }
  }

  /// Guard pages stand in for the memory of a device's current pool.
  void give_pool_access(const PoolAccess& access) {
    int devices = 0;
    driver().cuDeviceGetCount(&devices);
    for (CUdevice owner = 0; owner < devices; ++owner) {
      CUmemoryPool pool = nullptr;
      driver().cuDeviceGetMemPool(&pool, owner);
      for (const CUmemAccessDesc& user : access.users) {
        if (pool == access.pool && user.location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
            user.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE) {
          allocator_.give_peer_access(owner, user.location.id);
        }
      }
    }
  }

  /// The driver refuses mapped pages itself. It would share a padded allocation, and the other
  /// process would take the redzone for the data.
  bool refuse_ipc(CUdeviceptr address) {
    auto lock = state_.slots.lock();
    const SlotPointer slot = state_.slots.find(address);
    if (!slot || !slot->memory.holds(address) || slot->reason == Unfenced::managed ||
        faults_.has_seen_fault()) {
      return false;
    }
    state_.log.add(IpcFailure{slot->origin.site});
    return true;
  }

  bool may_wait(const Event& event) {
    // A pool's free never fails, and PyTorch would abort if it did.
    if (const auto* const freed = event.as<Free>()) {
      const auto lock = state_.slots.lock();
      const SlotPointer& slot = state_.slots.find(freed->address);
      return !slot || !slot->is_reusable;
    }
    return event.is_among(events<Sync, Copy>) ||
           (faults_.launches_block() && event.is_among(events<Launch, GraphLaunch>));
  }

  /// Checks the context's allocations, or all if it is null, while they can still be read.
  void check_before_release(CUcontext context) {
    for (CUcontext each : state_.checks.contexts()) {
      if (context == nullptr || each == context) {
        const ScopedContext scope(each);
        groups_.flush_all(each);
        faults_.wait_for_context();
        state_.checks.log_findings();
        allocator_.check_all(each);
      }
    }
  }

  void forget(CUcontext ended) {
    groups_.forget(ended);
    allocator_.forget(ended);
    textures_.forget(ended);
    state_.checks.forget(ended);
    state_.marks.forget(ended);
    const auto lock = state_.slots.lock();
    state_.graphs.forget(ended);
  }

  FenceState state_;
  FaultTracker faults_;
  CheckGroups groups_;
  AlignedTextures textures_;
  WorkTracker work_;
  FenceAllocator allocator_;
};

const ToolRegistration<Fence, FenceSettings> fence_registration;

}  // namespace

}  // namespace cufault::shim
