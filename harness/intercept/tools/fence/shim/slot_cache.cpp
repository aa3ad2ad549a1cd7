#include "slot_cache.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace cufault::shim {
namespace {

// How large the cache and the live slots may grow, against the peak of the live ones.
constexpr double resize_above = 1.5;  ///< A slot of another size, whose redzones need filling.
constexpr double release_above = 2;   ///< Slots whose work has finished.
constexpr double wait_above = 4;      ///< Any slots, once it has.

/// So that an allocation takes no longer in a large cache.
constexpr std::size_t max_candidates = 16;

bool is_pinned(const Slot& slot) {
  return std::ranges::any_of(slot.graphs, [](const auto& graph) { return !graph.expired(); });
}

/// Waiting for a collective could deadlock the ranks.
bool may_wait_for(const MarkPointer& mark) { return mark->kind != WorkKind::collective; }

/// Whether an allocation of the slot's last size would lie where that did.
bool has_layout_for(const Slot& slot, const SlotRequest& request) {
  return round_up(request.bytes, slot.alignment) == round_up(request.bytes, request.alignment) ||
         (!slot.pages && request.alignment <= FenceSettings::driver_alignment);
}

}  // namespace

void SlotCache::put(const SlotPointer& slot) {
  live_bytes_ -= slot->memory.bytes;
  // If no call was seen to use it, or a graph may have, any of the latest kernels may.
  const bool has_known_uses = !slot->uses.empty() && slot->graphs.empty();
  marks_->add_latest_kernels(has_known_uses ? slot->possible_uses : slot->uses, slot->context);
  move_marks(slot->inherited, slot->uses);
  if (slot->filled_by) {
    add_mark(slot->uses, slot->filled_by);
  }
  if (is_pinned(*slot)) {
    add_to(pinned_, slot);
  } else {
    add_idle(slot);
  }
}

SlotPointer SlotCache::take(const SlotRequest& request) {
  SlotPointer slot = take_within_capture(request);
  if (!slot) {
    slot = take_same_size(request);
  }
  for (const auto& [limit, heeds_possible_uses] :
       {std::pair(resize_above, true), std::pair(release_above, false)}) {
    if (!slot && !request.is_any_capture_active && exceeds_peak(request.capacity, limit)) {
      slot = take_other_size(request, heeds_possible_uses);
    }
  }
  if (slot) {
    note_new(*slot);
  }
  return slot;
}

void SlotCache::note_new(const Slot& slot) {
  live_bytes_ += slot.memory.bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
}

void SlotCache::unpin() {
  for (auto& [key, slots] : pinned_) {
    std::erase_if(slots, [&](const SlotPointer& slot) {
      if (is_pinned(*slot)) {
        return false;
      }
      marks_->add_latest_kernels(slot->uses, slot->context);  // The graph may still be running.
      add_idle(slot);
      return true;
    });
  }
}

std::vector<SlotPointer> SlotCache::take_surplus() {
  std::vector<SlotPointer> surplus;
  if (!exceeds_peak(0, release_above)) {
    return surplus;
  }
  const auto has_finished = [&](const MarkPointer& mark) {
    return marks_->has_finished(*mark, true);
  };
  const auto allows_release = [&](const MarkPointer& mark) {
    return may_wait_for(mark) || has_finished(mark);
  };
  for (const SlotPointer& slot : releasable()) {
    if (!std::ranges::all_of(slot->possible_uses, allows_release)) {
      continue;
    }
    const bool is_unused = std::ranges::all_of(slot->uses, has_finished) &&
                           std::ranges::all_of(slot->possible_uses, has_finished);
    if (!exceeds_peak(0, is_unused ? release_above : wait_above)) {
      break;
    }
    remove_idle(surplus.emplace_back(slot));
  }
  std::erase_if(idle_, [](const auto& entry) { return entry.second.empty(); });
  return surplus;
}

std::vector<SlotPointer> SlotCache::take_all() {
  const std::vector<SlotPointer> slots = releasable();
  for (const SlotPointer& slot : slots) {
    remove_idle(slot);
  }
  return slots;
}

std::vector<SlotPointer> SlotCache::all(CUcontext context) const {
  std::vector<SlotPointer> slots;
  for (const Index* const index : {&idle_, &pinned_}) {
    for (const auto& [key, alike] : *index) {
      if (context == nullptr || std::get<CUcontext>(key) == context) {
        slots.insert(slots.end(), alike.begin(), alike.end());
      }
    }
  }
  return slots;
}

std::vector<SlotPointer> SlotCache::forget(CUcontext ended, std::size_t live_bytes) {
  live_bytes_ -= live_bytes;
  const std::vector<SlotPointer> slots = all(ended);
  for (const SlotPointer& slot : slots) {
    remove_idle(slot);
  }
  std::erase_if(pinned_,
                [&](const auto& entry) { return std::get<CUcontext>(entry.first) == ended; });
  return slots;
}

void SlotCache::add_to(Index& index, const SlotPointer& slot) {
  index[{slot->context, slot->pages.has_value(), slot->zones.bytes}].push_back(slot);
}

void SlotCache::add_idle(const SlotPointer& slot) {
  slot->graphs.clear();
  slot->freed_at = ++frees_;
  add_to(idle_, slot);
  idle_bytes_ += slot->memory.bytes;
}

void SlotCache::remove_idle(const SlotPointer& slot) {
  const std::size_t bytes = slot->memory.bytes;
  idle_bytes_ -=
      bytes * std::erase(idle_[{slot->context, slot->pages.has_value(), slot->zones.bytes}], slot);
}

SlotPointer SlotCache::take_same_size(const SlotRequest& request) {
  const auto alike = idle_.find({request.stream.context, request.has_pages, request.bytes});
  if (alike == idle_.end()) {
    return nullptr;
  }
  // The latest are in the CPU's cache, and the earliest are the likeliest to be out of use.
  std::vector<SlotPointer>& slots = alike->second;
  for (std::size_t tried = 0; tried < std::min(slots.size(), max_candidates); ++tried) {
    const std::size_t index = tried % 2 == 0 ? slots.size() - 1 - (tried / 2) : tried / 2;
    if (has_layout_for(*slots[index], request) && fits(*slots[index], request, true)) {
      SlotPointer slot = std::move(slots[index]);
      slots.erase(slots.begin() + static_cast<std::ptrdiff_t>(index));
      idle_bytes_ -= slot->memory.bytes;
      hand_on_work(*slot);
      return slot;
    }
  }
  return nullptr;
}

SlotPointer SlotCache::take_other_size(const SlotRequest& request, bool heeds_possible_uses) {
  const std::size_t largest = 2 * request.capacity;
  const std::size_t smallest = request.capacity > request.bytes * 2 ? 0 : request.bytes / 2;
  SlotPointer best;
  std::size_t tried = 0;
  const auto end = idle_.upper_bound({request.stream.context, request.has_pages, largest});
  for (auto alike = idle_.lower_bound({request.stream.context, request.has_pages, smallest});
       alike != end && tried < max_candidates && (!best || best->capacity != request.capacity);
       alike = alike->second.empty() ? idle_.erase(alike) : std::next(alike)) {
    for (const SlotPointer& slot : alike->second | std::views::take(max_candidates / 4)) {
      if (slot->capacity < request.capacity ||
          slot->capacity > (best ? best->capacity - 1 : largest)) {
        continue;
      }
      ++tried;
      // The host may have to wait for its work, to check the earlier redzones.
      const bool is_waitable = !has_open_mark(slot->uses) && !awaits_collective(*slot);
      best = is_waitable && fits(*slot, request, heeds_possible_uses) ? slot : best;
    }
  }
  if (best) {
    remove_idle(best);
    hand_on_work(*best);
  }
  return best;
}

bool SlotCache::awaits_collective(const Slot& slot) const {
  const auto is_pending = [&](const MarkPointer& mark) {
    return !may_wait_for(mark) && !marks_->has_finished(*mark, true);
  };
  return std::ranges::any_of(slot.uses, is_pending) ||
         std::ranges::any_of(slot.possible_uses, is_pending);
}

bool SlotCache::is_free_for(const Mark& mark, const SlotRequest& request) const {
  // A capture cannot wait for work outside it.
  return request.is_any_capture_active ? marks_->has_finished(mark, false)
                                       : marks_->precedes(mark, request.stream, true);
}

bool SlotCache::fits(const Slot& slot, const SlotRequest& request, bool heeds_possible_uses) const {
  const auto is_no_obstacle = [&](const MarkPointer& mark) { return is_free_for(*mark, request); };
  const auto allows_reuse = [&](const MarkPointer& mark) {
    return (!heeds_possible_uses && may_wait_for(mark)) || is_no_obstacle(mark);
  };
  // A capture cannot fill redzones just once.
  return (!request.is_any_capture_active || slot.pattern == Slot::Pattern::intact) &&
         std::ranges::all_of(slot.uses, is_no_obstacle) &&
         std::ranges::all_of(slot.possible_uses, allows_reuse);
}

void SlotCache::hand_on_work(Slot& slot) const {
  move_marks(slot.uses, slot.inherited);
  move_marks(slot.possible_uses, slot.inherited);
  std::erase_if(slot.inherited,
                [&](const MarkPointer& mark) { return marks_->has_finished(*mark, false); });
}

SlotPointer SlotCache::take_within_capture(const SlotRequest& request) {
  if (!request.capture || request.capture->may_have_forked) {
    return nullptr;
  }
  // The latest are this capture's, if any are.
  std::vector<SlotPointer>& slots =
      pinned_[{request.stream.context, request.has_pages, request.bytes}];
  for (std::size_t tried = 1; tried <= std::min(slots.size(), max_candidates); ++tried) {
    const auto place = slots.end() - static_cast<std::ptrdiff_t>(tried);
    if (SlotPointer slot = *place; slot->allocated_in.lock() == request.capture &&
                                   slot->graphs.size() == 1 && has_layout_for(*slot, request)) {
      slots.erase(place);
      return slot;
    }
  }
  return nullptr;
}

/// The earliest first.
std::vector<SlotPointer> SlotCache::releasable() const {
  std::vector<SlotPointer> slots;
  for (const auto& [key, alike] : idle_) {
    std::ranges::copy_if(alike, std::back_inserter(slots),
                         [](const SlotPointer& slot) { return !slot->awaits_group(); });
  }
  std::ranges::sort(slots, {}, &Slot::freed_at);
  return slots;
}

bool SlotCache::exceeds_peak(std::size_t more_bytes, double factor) const {
  constexpr double allowance = 64 << 20U;
  return static_cast<double>(live_bytes_ + idle_bytes_ + more_bytes) >
         (factor * static_cast<double>(peak_bytes_)) + allowance;
}

}  // namespace cufault::shim
