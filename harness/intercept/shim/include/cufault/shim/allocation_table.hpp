#pragma once

#include <cstddef>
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
  void add(const Allocation& allocation);

  /// Nothing if no allocation starts there.
  std::optional<Allocation> remove(CUdeviceptr start);

  /// The allocation that holds the address.
  [[nodiscard]] std::optional<Allocation> find(CUdeviceptr address) const;

  void forget(CUcontext ended);

 private:
  mutable std::mutex mutex_;
  std::map<CUdeviceptr, Allocation> by_start_;
};

}  // namespace cufault::shim
