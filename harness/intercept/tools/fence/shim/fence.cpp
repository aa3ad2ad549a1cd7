// The shim half of `fence`: an allocator with guard pages, and the calls at which it checks.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include <cufault/fence/messages.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/session.hpp>
#include <cufault/shim/stack.hpp>

#include "fault_tracker.hpp"
#include "guarded_pages.hpp"
#include "redzones.hpp"

namespace cufault::shim {
namespace {

std::uint64_t origin_id(const Stack& origin) { return site_id(CallKind::alloc, frames_of(origin)); }

/// Gives the program memory between guard pages.
///
/// With each allocation it also holds a proxy: one byte from upstream. The driver therefore still
/// refuses what it would have (after a fault, during a capture), and still waits for the GPU when
/// the proxy is freed. Mapping pages does neither.
class FenceAllocator final : public Allocator {
 public:
  FenceAllocator(const FenceSettings& settings, Session& session)
      : settings_(settings),
        log_(&session.log()),
        counters_(&log_->counters<FenceCounters>()),
        streams_(&session.streams()),
        pages_(settings.max_extra_bytes) {}

  void set_upstream(Allocator& upstream) { upstream_ = &upstream; }

  CUresult allocate(const AllocRequest& request, Block& block) override {
    const Stack origin = current_stack(Depth::shallow);
    const std::variant<Mapping, Unfenced> mapped = map(request, origin);
    const Mapping* const mapping = std::get_if<Mapping>(&mapped);
    if (mapping == nullptr) {
      return allocate_unfenced(request, block, std::get<Unfenced>(mapped));
    }

    AllocRequest one_byte = request;
    one_byte.bytes = 1;
    Block proxy;
    if (const CUresult error = upstream_->allocate(one_byte, proxy); error != CUDA_SUCCESS) {
      unmap_unused(*mapping);
      // The pages may have taken the last of the memory.
      return error == CUDA_ERROR_OUT_OF_MEMORY
                 ? allocate_unfenced(request, block, Unfenced::no_room)
                 : error;
    }
    Stack stack = settings_.blocking ? current_stack(Depth::full) : origin;
    const ScopedContext scope;
    const std::scoped_lock lock(mutex_);
    const std::size_t padded =
        round_up(request.bytes, static_cast<std::size_t>(settings_.alignment));
    block = {.address =
                 mapping->start + (settings_.side == FenceSide::end ? mapping->bytes - padded : 0),
             .hides_bounds = true};
    Fenced allocation{.bytes = request.bytes,
                      .mapping = *mapping,
                      .redzones = Redzones(*mapping, block.address, request.bytes),
                      .proxy = proxy.address,
                      .context = current_context(),
                      .function = request.function,
                      .origin = origin,
                      .stack = std::move(stack)};
    // A fault that comes just now is left for the program's next call.
    allocation.has_pattern = allocation.redzones.fill(streams_->side_stream()) == CUDA_SUCCESS;
    contexts_.insert(allocation.context);
    allocations_.emplace(block.address, std::move(allocation));
    ++shared(counters_->fenced);
    if (owner_.exchange(getpid()) == 0) {
      ++shared(counters_->unchecked_processes);
    }
    return CUDA_SUCCESS;
  }

  /// A stream-ordered free waits for its stream, so that the memory is gone before anything else is
  /// queued.
  CUresult free(CUdeviceptr address, std::optional<CUstream> stream) override {
    std::unique_lock lock(mutex_);
    auto entry = allocations_.extract(address);
    const bool is_ours = pages_.has_reserved(address);
    lock.unlock();
    if (!entry) {
      return is_ours ? CUDA_ERROR_INVALID_VALUE : upstream_->free(address, stream);
    }
    Fenced& allocation = entry.mapped();
    CUresult result = CUDA_SUCCESS;
    const bool is_captured = stream && is_capturing(*stream);
    if (stream && !is_captured) {
      const ScopedContext scope;
      result = driver().cuStreamSynchronize(*stream);
    }
    result = result == CUDA_SUCCESS ? upstream_->free(allocation.proxy, stream) : result;
    lock.lock();
    if (result != CUDA_SUCCESS) {
      allocations_.insert(std::move(entry));
      return result;
    }
    if (!is_captured) {
      streams_->note_wait(stream);
    }
    const ScopedContext scope(allocation.context);
    check(allocation);
    pages_.unmap(allocation.mapping);
    return CUDA_SUCCESS;
  }

  void count_unfenced(Unfenced reason) const {
    ++shared(counters_->unfenced.at(static_cast<std::size_t>(reason)));
  }

  /// The ID that --except takes for the fenced allocation that starts there.
  std::optional<std::uint64_t> site_of(CUdeviceptr start) {
    const std::scoped_lock lock(mutex_);
    const auto found = allocations_.find(start);
    return found != allocations_.end() ? std::optional(origin_id(found->second.origin))
                                       : std::nullopt;
  }

  /// The current context may now reach the memory of `owner`.
  void give_peer_access(CUcontext owner) {
    CUdevice from = 0;
    CUdevice to = 0;
    driver().cuCtxGetDevice(&from);
    const ScopedContext scope(owner);
    driver().cuCtxGetDevice(&to);
    const std::scoped_lock lock(mutex_);
    pages_.share(to, from);
  }

  /// The live contexts that have had a fenced allocation. None in a forked child.
  std::set<CUcontext> contexts() {
    if (owner_ != getpid()) {
      return {};
    }
    const std::scoped_lock lock(mutex_);
    return contexts_;
  }

  /// Checks the context's allocations, or all if it is null. A write is attributed to `kernel`.
  void check_redzones(CUcontext context, const std::string& kernel) {
    const std::scoped_lock lock(mutex_);
    for (auto& [start, allocation] : allocations_) {
      if (context == nullptr || allocation.context == context) {
        const ScopedContext scope(allocation.context);
        check(allocation, kernel);
      }
    }
  }

  /// Unmaps a context's allocations, as destroying it would free them. They count as leaks.
  void forget(CUcontext ended) {
    const std::scoped_lock lock(mutex_);
    contexts_.erase(ended);
    std::erase_if(allocations_, [&](const auto& entry) {
      const Fenced& allocation = entry.second;
      if (allocation.context == ended) {
        add_leak(allocation);
        pages_.unmap(allocation.mapping);
      }
      return allocation.context == ended;
    });
    pages_.release_cache();
  }

  /// Called at exit. It makes no call to the driver, which may have shut down.
  void finish(bool lists_leaks) {
    if (owner_ != getpid()) {
      return;
    }
    const std::scoped_lock lock(mutex_);
    if (lists_leaks) {
      for (const auto& [start, allocation] : allocations_) {
        add_leak(allocation);
      }
      for (auto& [stack, leak] : leaks_) {
        leak.site.stack = frames_of(stack);
        log_->add(leak);
      }
    }
    --shared(counters_->unchecked_processes);
  }

 private:
  struct Fenced {
    std::size_t bytes = 0;
    Mapping mapping;
    Redzones redzones;
    CUdeviceptr proxy = 0;
    CUcontext context = nullptr;
    const char* function = "";
    Stack origin;  ///< The stack whose ID --except takes.
    Stack stack;
    bool has_pattern = false;  ///< Whether the redzones are intact, as far as is known.
  };

  CUresult allocate_unfenced(const AllocRequest& request, Block& block, Unfenced reason) {
    const CUresult result = upstream_->allocate(request, block);
    if (result == CUDA_SUCCESS) {
      count_unfenced(reason);
    }
    return result;
  }

  std::variant<Mapping, Unfenced> map(const AllocRequest& request, const Stack& origin) {
    if (request.kind != MemoryKind::device) {
      return request.kind == MemoryKind::pool ? Unfenced::pool : Unfenced::managed;
    }
    if (request.stream && is_capturing(*request.stream)) {
      return Unfenced::graph;
    }
    const std::vector<std::uint64_t>& excepted = settings_.excepted_sites;
    if (!excepted.empty() && std::ranges::count(excepted, origin_id(origin)) > 0) {
      return Unfenced::excepted;
    }
    if (is_under_mps()) {
      return Unfenced::mps;
    }
    const ScopedContext scope;
    const std::scoped_lock lock(mutex_);
    return pages_.map(request.bytes);
  }

  void unmap_unused(const Mapping& mapping) {
    const ScopedContext scope;
    const std::scoped_lock lock(mutex_);
    pages_.unmap(mapping);
    pages_.release_cache();
  }

  void check(Fenced& allocation, const std::string& kernel = "") {
    if (!allocation.has_pattern || writes_logged_ == ShimLog::max_entries) {
      return;
    }
    if (auto write = allocation.redzones.find_write(streams_->side_stream())) {
      write->kernel = kernel;
      write->site = {.function = allocation.function,
                     .bytes = allocation.bytes,
                     .stack = frames_of(allocation.stack)};
      log_->add(*write);
      allocation.has_pattern = false;
      ++writes_logged_;
    }
  }

  void add_leak(const Fenced& allocation) {
    Leak& leak = leaks_[allocation.stack];
    ++leak.count;
    leak.bytes += allocation.bytes;
    leak.site.function = allocation.function;
  }

  FenceSettings settings_;
  const ShimLogWriter* log_;
  FenceCounters* counters_;
  StreamTable* streams_;
  Allocator* upstream_ = nullptr;
  std::mutex mutex_;
  GuardedPages pages_;
  std::map<CUdeviceptr, Fenced> allocations_;
  std::set<CUcontext> contexts_;
  std::map<Stack, Leak> leaks_;
  std::size_t writes_logged_ = 0;
  /// The process that made the allocations. A forked child has only a copy of their list.
  std::atomic<pid_t> owner_{0};
};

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
