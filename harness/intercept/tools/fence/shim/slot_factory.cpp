#include "slot_factory.hpp"

#include <algorithm>
#include <memory>

namespace cufault::shim {
namespace {

constexpr std::size_t padding_unit = FenceSettings::driver_alignment;

constexpr std::uint16_t workspaces_to_learn = 3;

bool is_small(std::size_t bytes) { return bytes < std::size_t{1} << 20U; }

}  // namespace

std::optional<Unfenced> SlotFactory::why_no_pages(std::size_t bytes, StackId stack,
                                                  bool is_reusable) {
  // Pages that are never reused also catch a use after free, which is worth more.
  const std::size_t allowance = is_reusable ? 64 : 512;
  constexpr std::size_t max_per_site = 2;
  if (pages_.page_size() == 0) {
    return Unfenced::unsupported;
  }
  const bool is_worth_pages =
      !is_small(bytes) || small_with_pages_ < allowance ||
      (small_with_pages_ < 4 * allowance && site_of(stack).small_with_pages < max_per_site);
  return is_worth_pages ? std::nullopt : std::optional(Unfenced::small);
}

void SlotFactory::count_live(const Slot& slot) {
  if (slot.pages && is_small(slot.zones.bytes)) {
    ++small_with_pages_;
    ++site_of(slot.stack).small_with_pages;
  }
}

void SlotFactory::count_freed(const Slot& slot) {
  Site& site = site_of(slot.stack);
  if (slot.is_workspace && !slot.uses.empty()) {
    site.workspaces = std::min<std::uint16_t>(site.workspaces + 1, workspaces_to_learn);
  } else {
    site.has_other_tensors = true;
  }
  if (slot.pages && is_small(slot.zones.bytes)) {
    --small_with_pages_;
    --site.small_with_pages;
  }
}

std::size_t SlotFactory::capacity_for(std::size_t bytes, bool has_pages) {
  return round_up(bytes, has_pages ? pages_.page_size() : padding_unit);
}

SlotPointer SlotFactory::make_guarded(std::size_t bytes) {
  const std::optional<Mapping> mapping = pages_.map(bytes);
  if (!mapping) {
    return nullptr;
  }
  return std::make_shared<Slot>(Slot{.memory = {mapping->start, mapping->bytes},
                                     .capacity = mapping->bytes,
                                     .pages = mapping,
                                     .context = current_context()});
}

SlotPointer SlotFactory::make_padded(std::size_t bytes) const {
  // A large allocation keeps its alignment to the host's pages, which managed memory moves in.
  constexpr std::size_t large_bytes = 64 << 10U;
  const std::size_t redzone =
      bytes >= large_bytes ? FenceSettings::max_redzone_bytes
                           : std::max(padding_unit, static_cast<std::size_t>(settings_->alignment));
  const std::size_t capacity = round_up(bytes, padding_unit);
  return std::make_shared<Slot>(Slot{.memory = {.bytes = capacity + (2 * redzone)},
                                     .capacity = capacity,
                                     .context = current_context()});
}

std::size_t SlotFactory::alignment_for(StackId stack, const Origin& origin) {
  const Site& site = site_of(stack);
  const bool is_workspace = site.workspaces == workspaces_to_learn && !site.has_other_tensors;
  return std::max({static_cast<std::size_t>(settings_->alignment),
                   origin.framework != nullptr ? origin.framework->min_alignment : 1,
                   is_workspace ? padding_unit : 1});
}

Redzones SlotFactory::lay_out(const Slot& slot, std::size_t bytes) const {
  const std::size_t alignment = slot.alignment;
  std::size_t offset = (slot.memory.bytes - slot.capacity) / 2;
  if (slot.pages && settings_->side == FenceSide::end) {
    offset = slot.capacity - round_up(bytes, alignment);
  }
  // The driver's memory may be aligned to less than was asked for.
  const CUdeviceptr start = (slot.memory.start + offset) / alignment * alignment;
  Redzones zones = redzones_of({start, bytes}, slot.memory);
  zones.has_pages = slot.pages.has_value();
  return zones;
}

SlotFactory::Site& SlotFactory::site_of(StackId stack) {
  sites_.resize(std::max<std::size_t>(sites_.size(), stack + 1U));
  return sites_[stack];
}

}  // namespace cufault::shim
