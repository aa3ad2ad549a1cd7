#include "slot_table.hpp"

#include <algorithm>
#include <iterator>

namespace cufault::shim {

void SlotTable::add(const SlotPointer& slot) {
  const AddressRange memory = slot->memory;
  const std::size_t next = index_after(memory.start);
  if (next > 0 && entries_[next - 1].slot == slot) {
    entries_[next - 1].is_live = true;
  } else {
    entries_.insert(entries_.begin() + static_cast<std::ptrdiff_t>(next), {memory, slot, true});
    lowest_ = std::min(lowest_.load(), memory.start);
    highest_ = std::max(highest_.load(), memory.end());
  }
  ++live_count_;
  if (slot->is_reusable && (slot->pattern == Slot::Pattern::missing || !slot->inherited.empty())) {
    unprepared_.push_back(slot);
  }
}

SlotPointer SlotTable::take(CUdeviceptr start, std::unique_lock<std::mutex>& held) {
  SlotPointer slot = find(start);
  if (!slot || slot->zones.start != start) {
    return nullptr;
  }
  entries_[index_after(start) - 1].is_live = false;
  --live_count_;
  if (!slot->is_reusable) {
    remove(*slot);
  }
  std::erase(unprepared_, slot);
  calls_ended_.wait(held, [&] { return slot->calls_in_progress == 0; });
  return slot;
}

void SlotTable::remove(const Slot& slot) {
  if (const std::size_t next = index_after(slot.memory.start);
      next > 0 && entries_[next - 1].slot.get() == &slot) {
    entries_.erase(entries_.begin() + static_cast<std::ptrdiff_t>(next - 1));
  }
}

const SlotPointer& SlotTable::find(CUdeviceptr address) const {
  const std::size_t next = index_after(address);
  const bool is_found =
      next > 0 && entries_[next - 1].is_live && address <= entries_[next - 1].memory.end();
  return is_found ? entries_[next - 1].slot : none_;
}

std::vector<SlotPointer> SlotTable::all(CUcontext context) const {
  std::vector<SlotPointer> slots;
  for (const Entry& entry : entries_) {
    if (entry.is_live && (context == nullptr || entry.slot->context == context)) {
      slots.push_back(entry.slot);
    }
  }
  return slots;
}

std::vector<SlotPointer> SlotTable::take_unprepared(CUcontext context) {
  const auto is_wanted = [&](const SlotPointer& slot) { return slot->context == context; };
  std::vector<SlotPointer> slots;
  std::ranges::copy_if(unprepared_, std::back_inserter(slots), is_wanted);
  std::erase_if(unprepared_, is_wanted);
  return slots;
}

void SlotTable::note_freed(const Slot& slot, StackId free_stack) {
  constexpr std::size_t max_freed = 65'536;
  AllocationFacts facts = slot.facts();
  facts.free_stack = free_stack;
  freed_[facts.range.start] = facts;
  freed_order_.push_back(facts.range.start);
  if (freed_order_.size() > max_freed) {
    freed_.erase(freed_order_.front());
    freed_order_.pop_front();
  }
}

std::optional<AllocationFacts> SlotTable::find_freed(CUdeviceptr address) const {
  const auto next = freed_.upper_bound(address);
  return next != freed_.begin() && std::prev(next)->second.range.holds(address)
             ? std::optional(std::prev(next)->second)
             : std::nullopt;
}

std::vector<AllocationFacts> SlotTable::neighbours_of(CUdeviceptr address) const {
  std::vector<AllocationFacts> found;
  const std::size_t next = index_after(address);
  for (std::size_t index = next > 0 ? next - 1 : 0; index <= next && index < entries_.size();
       ++index) {
    found.push_back(entries_[index].slot->facts());
  }
  const auto freed = freed_.upper_bound(address);
  if (freed != freed_.begin()) {
    found.push_back(std::prev(freed)->second);
  }
  if (freed != freed_.end()) {
    found.push_back(freed->second);
  }
  return found;
}

std::size_t SlotTable::index_after(CUdeviceptr address) const {
  const auto next = std::ranges::upper_bound(entries_, address, {},
                                             [](const Entry& entry) { return entry.memory.start; });
  return static_cast<std::size_t>(next - entries_.begin());
}

}  // namespace cufault::shim
