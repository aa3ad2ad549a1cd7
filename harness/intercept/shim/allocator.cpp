#include <optional>

#include <cufault/shim/allocator.hpp>
#include <cufault/shim/driver.hpp>
#include <cufault/shim/event.hpp>

namespace cufault::shim {

CUresult DriverAllocator::allocate(const AllocRequest& request, Block& block) {
  CUdeviceptr* const address = &block.address;
  if (request.kind == MemoryKind::managed) {
    return driver().cuMemAllocManaged(address, request.bytes, request.managed_flags);
  }
  if (!request.stream) {
    return driver().cuMemAlloc_v2(address, request.bytes);
  }
  return request.kind == MemoryKind::pool
             ? driver().cuMemAllocFromPoolAsync(address, request.bytes, request.pool,
                                                *request.stream)
             : driver().cuMemAllocAsync(address, request.bytes, *request.stream);
}

CUresult DriverAllocator::free(CUdeviceptr address, std::optional<CUstream> stream) {
  return stream ? driver().cuMemFreeAsync(address, *stream) : driver().cuMemFree_v2(address);
}

}  // namespace cufault::shim
