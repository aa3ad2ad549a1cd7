// Allocating and freeing, and the queries that the driver would answer wrongly for memory from a
// tool's allocator.

#include <limits>

#include "entry.hpp"

namespace cufault::shim {
namespace {

/// For the memory that allocators handle.
CUresult allocate(const Entry& entry, AllocRequest request, CUdeviceptr* address, const Run& run) {
  request.function = entry.name;
  if (request.stream) {
    request.stream = entry.resolve(*request.stream);
  }
  return dispatch(entry, Alloc{request.kind, request.bytes}, request.stream.value_or(nullptr),
                  [&] { return session().allocate(request, address, run); });
}

/// Only the driver knows the pitch, so with an allocator it is first asked for one row.
template <class Real>
CUresult allocate_pitched(const Entry& entry, const Real& real, CUdeviceptr* address,
                          std::size_t* pitch, std::size_t width, std::size_t height,
                          unsigned element_bytes, const Run& run) {
  return dispatch(entry, Alloc{.bytes = width * height}, [&] {
    if (!session().has_allocator()) {
      const CUresult result = run();
      return result != CUDA_SUCCESS ? result
                                    : session().allocate({.bytes = *pitch * height}, address,
                                                         [] { return CUDA_SUCCESS; });
    }
    CUdeviceptr row = 0;
    if (width == 0 || height == 0 || real(&row, pitch, width, 1U, element_bytes) != CUDA_SUCCESS ||
        driver().cuMemFree_v2(row) != CUDA_SUCCESS ||
        height > std::numeric_limits<std::size_t>::max() / *pitch) {
      return run();
    }
    return session().allocate({.function = entry.name, .bytes = *pitch * height}, address, run);
  });
}

CUresult release(const Entry& entry, CUdeviceptr address, std::optional<CUstream> stream,
                 const Run& run) {
  return dispatch(entry, Free{address}, stream.value_or(nullptr),
                  [&] { return session().free(address, stream, run); });
}

template <class Value>
void store(void* slot, Value value) {
  if (slot != nullptr) {
    *static_cast<Value*>(slot) = value;
  }
}

CUresult find_range(const Entry& entry, CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address,
                    const Run& run) {
  return dispatch(entry, OtherCall{}, [&] {
    const auto allocation = session().find_hidden(address);
    if (!allocation) {
      return run();
    }
    store(start, allocation->start);
    store(bytes, allocation->bytes);
    return CUDA_SUCCESS;
  });
}

CUresult find_attributes(unsigned count, const CUpointer_attribute* attributes, void* const* slots,
                         CUdeviceptr address, const Run& run) {
  const CUresult result = run();
  const auto allocation = result == CUDA_SUCCESS ? session().find_hidden(address) : std::nullopt;
  for (unsigned index = 0; allocation && index < count; ++index) {
    if (attributes[index] == CU_POINTER_ATTRIBUTE_CONTEXT) {
      store(slots[index], allocation->context);
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
      store(slots[index], allocation->start);
    } else if (attributes[index] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) {
      store(slots[index], allocation->bytes);
    }
  }
  return result;
}

}  // namespace

CUFAULT_ENTRY(cuMemAlloc_v2, (CUdeviceptr * address, std::size_t bytes), (address, bytes),
              allocate(entry, {.bytes = bytes}, address, run))
CUFAULT_ENTRY(cuMemAllocPitch_v2,
              (CUdeviceptr * address, std::size_t* pitch, std::size_t width, std::size_t height,
               unsigned element_bytes),
              (address, pitch, width, height, element_bytes),
              allocate_pitched(entry, real, address, pitch, width, height, element_bytes, run))
CUFAULT_STREAM_ENTRY(cuMemAllocAsync, _ptsz,
                     (CUdeviceptr * address, std::size_t bytes, CUstream stream),
                     (address, bytes, stream),
                     allocate(entry, {.bytes = bytes, .stream = stream}, address, run))
CUFAULT_STREAM_ENTRY(
    cuMemAllocFromPoolAsync, _ptsz,
    (CUdeviceptr * address, std::size_t bytes, CUmemoryPool pool, CUstream stream),
    (address, bytes, pool, stream),
    allocate(entry, {.kind = MemoryKind::pool, .bytes = bytes, .stream = stream, .pool = pool},
             address, run))
CUFAULT_ENTRY(cuMemAllocManaged, (CUdeviceptr * address, std::size_t bytes, unsigned flags),
              (address, bytes, flags),
              allocate(entry, {.kind = MemoryKind::managed, .bytes = bytes, .managed_flags = flags},
                       address, run))

CUFAULT_ENTRY(cuMemFree_v2, (CUdeviceptr address), (address),
              release(entry, address, std::nullopt, run))
CUFAULT_STREAM_ENTRY(cuMemFreeAsync, _ptsz, (CUdeviceptr address, CUstream stream),
                     (address, stream), release(entry, address, entry.resolve(stream), run))

CUFAULT_ENTRY(cuMemAllocHost_v2, (void** address, std::size_t bytes), (address, bytes),
              dispatch(entry, Alloc{MemoryKind::pinned, bytes}, run))
CUFAULT_ENTRY(cuMemHostAlloc, (void** address, std::size_t bytes, unsigned flags),
              (address, bytes, flags), dispatch(entry, Alloc{MemoryKind::pinned, bytes}, run))
CUFAULT_ENTRY(cuMemHostRegister_v2, (void* address, std::size_t bytes, unsigned flags),
              (address, bytes, flags), dispatch(entry, Alloc{MemoryKind::pinned, bytes}, run))

CUFAULT_ENTRY(cuMemCreate,
              (CUmemGenericAllocationHandle * pages, std::size_t bytes,
               const CUmemAllocationProp* properties, unsigned long long flags),
              (pages, bytes, properties, flags),
              dispatch(entry, Alloc{MemoryKind::physical, bytes}, run))
CUFAULT_ENTRY(cuMemMap,
              (CUdeviceptr address, std::size_t bytes, std::size_t offset,
               CUmemGenericAllocationHandle pages, unsigned long long flags),
              (address, bytes, offset, pages, flags),
              dispatch(entry, Alloc{MemoryKind::mapping, bytes}, run))
CUFAULT_ENTRY(cuMemSetAccess,
              (CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* users,
               std::size_t count),
              (address, bytes, users, count),
              dispatch(entry, Alloc{MemoryKind::mapping, bytes}, run))

CUFAULT_ENTRY(cuMemGetAddressRange_v2,
              (CUdeviceptr * start, std::size_t* bytes, CUdeviceptr address),
              (start, bytes, address), find_range(entry, start, bytes, address, run))
CUFAULT_ENTRY(cuPointerGetAttribute,
              (void* slot, CUpointer_attribute attribute, CUdeviceptr address),
              (slot, attribute, address), find_attributes(1, &attribute, &slot, address, run))
CUFAULT_ENTRY(cuPointerGetAttributes,
              (unsigned count, CUpointer_attribute* attributes, void** slots, CUdeviceptr address),
              (count, attributes, slots, address),
              find_attributes(count, attributes, slots, address, run))

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): they are exported.
CUFAULT_OPAQUE_ENTRY(cuArrayCreate_v2, Alloc{MemoryKind::array})
CUFAULT_OPAQUE_ENTRY(cuArray3DCreate_v2, Alloc{MemoryKind::array})
CUFAULT_OPAQUE_ENTRY(cuMipmappedArrayCreate, Alloc{MemoryKind::array})
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

}  // namespace cufault::shim
