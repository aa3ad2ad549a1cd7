#include <cufault/shim/allocator.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {

CUresult DriverAllocator::allocate(const AllocRequest& request, Block& block) {
  CUdeviceptr* const address = &block.address;
  if (request.kind == MemoryKind::managed) {
    return driver().allocate_managed(address, request.bytes, request.managed_flags);
  }
  if (!request.stream) {
    return driver().allocate(address, request.bytes);
  }
  return request.kind == MemoryKind::pool
             ? driver().allocate_from_pool(address, request.bytes, request.pool, *request.stream)
             : driver().allocate_async(address, request.bytes, *request.stream);
}

CUresult DriverAllocator::free(CUdeviceptr address, std::optional<CUstream> stream) {
  return stream ? driver().free_async(address, *stream) : driver().free(address);
}

}  // namespace cufault::shim
