#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <cufault/fence/messages.hpp>
#include <cufault/shim/origin_table.hpp>
#include <cufault/shim/stack_table.hpp>

#include "guarded_pages.hpp"
#include "pool_evidence.hpp"
#include "redzones.hpp"
#include "stream_marks.hpp"

namespace cufault::shim {

struct Capture;

/// What a report says of an allocation.
struct AllocationFacts {
  AddressRange range;
  StackId stack = 0;
  std::optional<StackId> free_stack{};
  AddressRange memory{};  ///< Of its slot.
};

/// Memory for one allocation and its redzones. A framework's slot is used again after a free.
struct Slot {
  enum class Pattern { missing, filling, intact };

  AddressRange memory;
  std::size_t capacity = 0;        ///< The largest allocation that it can hold.
  std::optional<Mapping> pages{};  ///< Without these, it is an allocation of the driver's.
  CUcontext context = nullptr;
  bool is_reusable = false;
  Redzones zones{};
  Pattern pattern = Pattern::missing;
  MarkPointer filled_by{};  ///< If a kernel fills the redzones.
  /// The redzones of an earlier allocation of another size, until their last check is queued.
  std::optional<RedzoneCheck> former{};

  // Of the allocation.
  StackId stack = 0;
  Origin origin{};
  const char* function = "";
  std::size_t alignment = 1;
  bool is_workspace = false;  ///< Whether only NVIDIA's libraries have been given it.
  std::optional<Unfenced> reason{};
  std::optional<StreamId> stream{};  ///< Of a stream-ordered allocation.
  CUdeviceptr proxy = 0;             ///< See FenceAllocator.
  std::optional<PoolEvidence> pool_evidence{};
  std::uint64_t checked_after_graph = 0;  ///< FenceState::unknown_graph_launches at its last check.

  // The work that may touch it.
  int calls_in_progress = 0;
  Marks inherited{};  ///< Work of earlier allocations, which this one's must follow.
  Marks uses{};       ///< Work that was given its address.
  /// The fence's checks after kernels that may only have had its address in a struct's padding.
  Marks doubtful_checks{};
  Marks possible_uses{};  ///< At a free, kernels that could have read its address from memory.
  std::vector<std::weak_ptr<Capture>> graphs{};  ///< While any lives, it stays as it is.
  std::weak_ptr<Capture> allocated_in{};
  std::uint64_t freed_at = 0;  ///< The cache's count of frees.

  [[nodiscard]] AllocationFacts facts() const {
    return {{zones.start, zones.bytes}, stack, std::nullopt, memory};
  }

  /// Whether a group's check or event is yet to be queued. See CheckGroups.
  [[nodiscard]] bool awaits_group() const {
    return has_open_mark(uses) || has_open_mark(possible_uses);
  }

  [[nodiscard]] bool belongs_to_graphs() const {
    return is_reusable && origin.framework->graphs_own_memory;
  }
};

using SlotPointer = std::shared_ptr<Slot>;

/// The live allocations, and the latest freed ones whose addresses are never used again.
class SlotTable {
 public:
  /// It guards this table, every slot, the cache of slots and the table of graphs. It is not held
  /// while work is queued: that blocks when a queue is full, perhaps until another thread launches.
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  void add(const SlotPointer& slot);

  /// Takes out the allocation that starts there, once no other thread is queueing work on it.
  SlotPointer take(CUdeviceptr start, std::unique_lock<std::mutex>& held);

  /// Call before a reusable slot's memory is released.
  void remove(const Slot& slot);

  /// Tells take() that some slot's `calls_in_progress` has dropped.
  void notify() { calls_ended_.notify_all(); }

  /// The slot whose memory, with the redzones, holds or ends at the address. May be null.
  [[nodiscard]] const SlotPointer& find(CUdeviceptr address) const;

  /// False for most numbers that are no address of a live or freed slot. It needs no lock.
  [[nodiscard]] bool may_know(CUdeviceptr address) const {
    return lowest_ <= address && address <= highest_;
  }

  [[nodiscard]] std::size_t size() const { return live_count_; }

  /// Those of the context, or all if it is null.
  [[nodiscard]] std::vector<SlotPointer> all(CUcontext context) const;

  /// The context's new allocations that need work on a stream before their first use.
  std::vector<SlotPointer> take_unprepared(CUcontext context);

  /// Puts one of those back. Every launch looks at them all.
  void keep_unprepared(const SlotPointer& slot) { unprepared_.push_back(slot); }

  void note_freed(const Slot& slot, StackId free_stack);
  [[nodiscard]] std::optional<AllocationFacts> find_freed(CUdeviceptr address) const;

  /// The allocations just below and above the address. A framework's freed ones count as live: they
  /// stay mapped, and the host is often far ahead of the GPU.
  [[nodiscard]] std::vector<AllocationFacts> neighbours_of(CUdeviceptr address) const;

 private:
  /// Every launch searches these, so they lie together, and a reusable slot's stays while it is
  /// free.
  struct Entry {
    AddressRange memory;
    SlotPointer slot;
    bool is_live = false;
  };

  /// The index of the first entry that starts after the address.
  [[nodiscard]] std::size_t index_after(CUdeviceptr address) const;

  std::mutex mutex_;
  std::condition_variable calls_ended_;
  std::vector<Entry> entries_;  ///< By address.
  std::size_t live_count_ = 0;
  std::atomic<CUdeviceptr> lowest_{~CUdeviceptr{0}};
  std::atomic<CUdeviceptr> highest_{0};
  const SlotPointer none_;
  std::vector<SlotPointer> unprepared_;
  std::map<CUdeviceptr, AllocationFacts> freed_;
  std::deque<CUdeviceptr> freed_order_;
};

}  // namespace cufault::shim
