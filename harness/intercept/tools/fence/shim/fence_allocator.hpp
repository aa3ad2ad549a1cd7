#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include <cufault/shim/allocator.hpp>

#include "coverage.hpp"
#include "fence_state.hpp"
#include "slot_audit.hpp"
#include "slot_factory.hpp"

namespace cufault::shim {

/// Gives the program memory between guard pages, or else between redzones.
///
/// A framework's pool neither waited at a free nor gave memory back, so its allocations come from a
/// cache of slots, which does the same.
///
/// Any other allocation behaves as the driver's does. One with guard pages holds a proxy: one byte
/// from upstream. The driver therefore still refuses what it would have (after a fault, during a
/// capture), and still waits for the GPU when the proxy is freed. Mapping pages does neither.
class FenceAllocator final : public Allocator {
 public:
  explicit FenceAllocator(FenceState& state)
      : state_(&state),
        factory_(state),
        coverage_(state.log.counters()),
        audit_(state, coverage_) {}

  void set_upstream(Allocator& upstream);

  CUresult allocate(const AllocRequest& request, Block& block) override;

  /// A stream-ordered free of guard pages waits for its stream, so that the memory is gone before
  /// anything else is queued.
  CUresult free(CUdeviceptr address, std::optional<CUstream> stream) override;

  /// Counts memory that goes through no allocator.
  void count_other(const Alloc& alloc);
  void count_unmapped(AddressRange range);

  /// Gives the cached slots back to the driver. Returns whether there were any.
  bool release_cache();

  void give_peer_access(CUdevice owner, CUdevice peer);

  /// Whether it has stood in for a framework's pool. It takes no lock.
  [[nodiscard]] bool has_tensors() const { return has_tensors_; }

  /// Checks the context's slots. The context must be current, and idle.
  void check_all(CUcontext context);

  /// Unmaps a context's allocations, as destroying it would free them. They count as leaks.
  void forget(CUcontext ended);

  /// Called at exit. It makes no call to the driver, which may have shut down.
  void finish(bool lists_leaks);

 private:
  struct Caller {
    StackId stack = 0;
    Origin origin;
    std::size_t alignment = 1;
  };

  struct Unguarded {
    Unfenced reason;
    std::size_t bytes;
    CUcontext context;
  };

  [[nodiscard]] std::optional<Unfenced> why_left_alone(const AllocRequest& request,
                                                       const Caller& caller) const;
  [[nodiscard]] bool is_reusable(const AllocRequest& request, const Origin& origin) const;
  CUresult allocate_unguarded(const AllocRequest& request, Unfenced reason, Block& block);
  CUresult allocate_reusable(const AllocRequest& request, const Caller& caller, Block& block);
  CUresult allocate_once(const AllocRequest& request, const Caller& caller, Block& block);
  /// With pages unless there is a `reason`, which becomes no_room if there is none for them.
  CUresult make_slot(AllocRequest request, std::optional<Unfenced>& reason, SlotPointer& slot);
  CUresult add_proxy(Slot& slot, AllocRequest request);
  void place(Slot& slot, const AllocRequest& request, const Caller& caller,
             std::optional<Unfenced> reason) const;
  void fill_now(Slot& slot) const;
  /// For the driver's stream-ordered memory, which exists only from that point of the stream on.
  void fill_in_order(Slot& slot, CUstream stream) const;
  void hand_out(const SlotPointer& slot, Block& block);

  CUresult free_unguarded(CUdeviceptr address, std::optional<CUstream> stream);
  CUresult free_pages(Slot& slot, std::optional<CUstream> stream);
  CUresult free_padded(Slot& slot, std::optional<CUstream> stream);
  void release(const std::vector<SlotPointer>& cached);
  void unmap(const Slot& slot);
  void count_freed(const Slot& slot);

  FenceState* state_;
  Allocator* upstream_ = nullptr;
  SlotFactory factory_;
  Coverage coverage_;
  SlotAudit audit_;
  std::map<CUdeviceptr, Unguarded> unguarded_;
  std::atomic<bool> has_tensors_{false};
  /// The process that made the allocations. A forked child has only a copy of their list.
  std::atomic<pid_t> owner_{0};
};

}  // namespace cufault::shim
