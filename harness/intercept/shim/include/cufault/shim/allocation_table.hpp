#pragma once

#include <cstddef>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>

#include <cufault/shim/event.hpp>

namespace cufault::shim {

struct Allocation {
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  MemoryKind kind = MemoryKind::device;
  CUcontext context = nullptr;
  bool hides_bounds = false;  ///< See Block.

  /// Whether `count` bytes from an address inside it would pass its end.
  [[nodiscard]] bool is_overrun_by(CUdeviceptr address, std::size_t count) const {
    return count > start + bytes - address;
  }
};

/// The program's live device, pool and managed allocations, as the program sees them.
class AllocationTable {
 public:
  void add(const Allocation& allocation) {
    const std::scoped_lock lock(mutex_);
    by_start_.insert_or_assign(allocation.start, allocation);
  }

  /// Nothing if no allocation starts there.
  std::optional<Allocation> remove(CUdeviceptr start) {
    const std::scoped_lock lock(mutex_);
    const auto entry = by_start_.extract(start);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  }

  /// The allocation that holds the address.
  [[nodiscard]] std::optional<Allocation> find(CUdeviceptr address) const {
    const std::scoped_lock lock(mutex_);
    const auto next = by_start_.upper_bound(address);
    if (next == by_start_.begin()) {
      return std::nullopt;
    }
    const Allocation& nearest = std::prev(next)->second;
    return address - nearest.start < nearest.bytes ? std::optional(nearest) : std::nullopt;
  }

  void forget(CUcontext ended) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(by_start_, [&](const auto& entry) { return entry.second.context == ended; });
  }

 private:
  mutable std::mutex mutex_;
  std::map<CUdeviceptr, Allocation> by_start_;
};

}  // namespace cufault::shim
