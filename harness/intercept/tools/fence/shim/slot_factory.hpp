#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <cufault/shim/allocator.hpp>

#include "fence_state.hpp"
#include "guarded_pages.hpp"

namespace cufault::shim {

/// Makes slots, and decides which allocations are worth pages of their own. The caller holds
/// slots.lock(), and has made the allocation's context current.
class SlotFactory {
 public:
  explicit SlotFactory(const FenceState& state)
      : settings_(&state.settings), pages_(state.settings.max_extra_bytes) {}

  /// Why the allocation should have redzones alone, if it should.
  ///
  /// A page is 2 MiB, which most tensors are far from. So small allocations have their own pages up
  /// to an allowance. Beyond it, a few of each call site still do: a bug is then likely to fault
  /// at least once, however many tensors a model has.
  std::optional<Unfenced> why_no_pages(std::size_t bytes, StackId stack, bool is_reusable);

  /// Call when a slot is handed out, and when it is freed.
  void count_live(const Slot& slot);
  void count_freed(const Slot& slot);

  /// What a slot for that many bytes can hold.
  std::size_t capacity_for(std::size_t bytes, bool has_pages);

  /// Null if there is no room.
  SlotPointer make_guarded(std::size_t bytes);

  /// A slot for the driver's memory, which the caller then allocates at `memory.start`.
  [[nodiscard]] SlotPointer make_padded(std::size_t bytes) const;

  /// A call site whose tensors only NVIDIA's libraries have used makes workspaces. Those go on to
  /// get cudaMalloc's alignment: cuDNN's are 16 bytes over a round size, and slow if they start
  /// there.
  std::size_t alignment_for(StackId stack, const Origin& origin);

  /// Where an allocation lies in the slot, at the slot's alignment.
  [[nodiscard]] Redzones lay_out(const Slot& slot, std::size_t bytes) const;

  GuardedPages& pages() { return pages_; }

 private:
  struct Site {
    std::uint32_t small_with_pages = 0;
    std::uint16_t workspaces = 0;  ///< Among its freed allocations.
    bool has_other_tensors = false;
  };

  Site& site_of(StackId stack);

  const FenceSettings* settings_;
  GuardedPages pages_;
  std::size_t small_with_pages_ = 0;
  std::vector<Site> sites_;  ///< By stack.
};

}  // namespace cufault::shim
