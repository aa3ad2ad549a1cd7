#include <iterator>
#include <mutex>
#include <optional>

#include <cufault/shim/allocation_table.hpp>

namespace cufault::shim {

void AllocationTable::add(const Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  by_start_.insert_or_assign(allocation.start, allocation);
}

std::optional<Allocation> AllocationTable::remove(CUdeviceptr start) {
  const std::scoped_lock lock(mutex_);
  const auto entry = by_start_.extract(start);
  return entry ? std::optional(entry.mapped()) : std::nullopt;
}

std::optional<Allocation> AllocationTable::find(CUdeviceptr address) const {
  const std::scoped_lock lock(mutex_);
  const auto next = by_start_.upper_bound(address);
  if (next == by_start_.begin()) {
    return std::nullopt;
  }
  const Allocation& nearest = std::prev(next)->second;
  return address - nearest.start < nearest.bytes ? std::optional(nearest) : std::nullopt;
}

void AllocationTable::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_start_, [&](const auto& entry) { return entry.second.context == ended; });
}

}  // namespace cufault::shim
