#pragma once

#include <cstddef>
#include <optional>

#include <cufault/shim/event.hpp>

namespace cufault::shim {

struct AllocRequest {
  const char* function = "";  ///< The entry point that the program called.
  MemoryKind kind = MemoryKind::device;
  std::size_t bytes = 0;
  std::optional<CUstream> stream{};  ///< Of a stream-ordered allocation.
  CUmemoryPool pool = nullptr;
  unsigned managed_flags = 0;
};

struct Block {
  CUdeviceptr address = 0;
  /// Whether the driver knows this memory by other bounds than the program does. The shim then
  /// answers questions about its range, and refuses a copy that leaves it, as the driver would.
  bool hides_bounds = false;
};

/// Allocators stack: each wraps an upstream allocator, and the driver is at the bottom.
class Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator(Allocator&&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  Allocator& operator=(Allocator&&) = delete;
  virtual ~Allocator() = default;

  virtual CUresult allocate(const AllocRequest& request, Block& block) = 0;

  /// `stream` is that of a stream-ordered free. The address may be any that the program passes.
  virtual CUresult free(CUdeviceptr address, std::optional<CUstream> stream) = 0;
};

class DriverAllocator final : public Allocator {
 public:
  CUresult allocate(const AllocRequest& request, Block& block) override;

  CUresult free(CUdeviceptr address, std::optional<CUstream> stream) override;
};

}  // namespace cufault::shim
