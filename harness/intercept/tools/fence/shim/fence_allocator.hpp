#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include <cufault/fence/messages.hpp>
#include <cufault/shim/allocator.hpp>
#include <cufault/shim/session.hpp>
#include <cufault/shim/stack.hpp>
#include <cufault/shim/tool.hpp>

#include "guarded_pages.hpp"
#include "redzones.hpp"

namespace cufault::shim {

/// Gives the program memory between guard pages.
///
/// With each allocation it also holds a proxy: one byte from upstream. The driver therefore still
/// refuses what it would have (after a fault, during a capture), and still waits for the GPU when
/// the proxy is freed. Mapping pages does neither.
class FenceAllocator final : public Allocator {
 public:
  FenceAllocator(const FenceSettings& settings, Session& session);

  void set_upstream(Allocator& upstream) { upstream_ = &upstream; }

  CUresult allocate(const AllocRequest& request, Block& block) override;

  /// A stream-ordered free waits for its stream, so that the memory is gone before anything else is
  /// queued.
  CUresult free(CUdeviceptr address, std::optional<CUstream> stream) override;

  void count_unfenced(Unfenced reason) const;

  /// The ID that --except takes for the fenced allocation that starts there.
  std::optional<std::uint64_t> site_of(CUdeviceptr start);

  /// The current context may now reach the memory of `owner`.
  void give_peer_access(CUcontext owner);

  /// The live contexts that have had a fenced allocation. None in a forked child.
  std::set<CUcontext> contexts();

  /// Checks the context's allocations, or all if it is null. A write is attributed to `kernel`.
  void check_redzones(CUcontext context, const std::string& kernel);

  /// Unmaps a context's allocations, as destroying it would free them. They count as leaks.
  void forget(CUcontext ended);

  /// Called at exit. It makes no call to the driver, which may have shut down.
  void finish(bool lists_leaks);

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

  CUresult allocate_unfenced(const AllocRequest& request, Block& block, Unfenced reason);

  std::variant<Mapping, Unfenced> map(const AllocRequest& request, const Stack& origin);

  void unmap_unused(const Mapping& mapping);

  void check(Fenced& allocation, const std::string& kernel = "");

  void add_leak(const Fenced& allocation);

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

}  // namespace cufault::shim
