// Allocating and freeing, and the calls that the driver would get wrong for memory from a tool's
// allocator.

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
  const auto through_session = [&] { return session().allocate(request, address, run); };
  return dispatch(entry, Alloc{request.kind, request.bytes}, request.stream.value_or(nullptr),
                  std::cref(through_session));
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
  const auto through_session = [&] { return session().free(address, stream, run); };
  return dispatch(entry, Free{address}, stream.value_or(nullptr), std::cref(through_session));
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

/// RDMA libraries set SYNC_MEMOPS on each buffer, which mapped pages refuse. The context's flag has
/// the same effect.
CUresult set_attribute(const Entry& entry, const void* value, CUpointer_attribute attribute,
                       CUdeviceptr address, const Run& run) {
  return dispatch(entry, OtherCall{}, [&] {
    constexpr unsigned context_sync_memops = 0x80;  // Not declared before CUDA 12.1.
    const CUresult result = run();
    const auto allocation = session().find_hidden(address);
    if (!allocation || value == nullptr || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS ||
        (result != CUDA_ERROR_NOT_SUPPORTED && result != CUDA_ERROR_INVALID_VALUE)) {
      return result;
    }
    const ScopedContext scope(allocation->context);
    unsigned flags = 0;
    driver().cuCtxGetFlags(&flags);
    return *static_cast<const unsigned char*>(value) != 0
               ? driver().cuCtxSetFlags(flags | context_sync_memops)
               : CUDA_SUCCESS;
  });
}

/// The driver attaches only whole allocations, as it knows them.
template <class Real>
CUresult attach(const Entry& entry, const Real& real, CUstream stream, CUdeviceptr address,
                std::size_t bytes, unsigned flags) {
  return dispatch(entry, OtherCall{}, [&] {
    const auto allocation = session().find_hidden(address);
    if (allocation && allocation->start == address && (bytes == 0 || bytes == allocation->bytes)) {
      driver().cuMemGetAddressRange_v2(&address, &bytes, allocation->start);
    }
    return real(stream, address, bytes, flags);
  });
}

template <class Real>
CUresult create_texture(const Entry& entry, const Real& real, CUtexObject* texture,
                        const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC* sampling,
                        const CUDA_RESOURCE_VIEW_DESC* view) {
  CUDA_RESOURCE_DESC copy = resource != nullptr ? *resource : CUDA_RESOURCE_DESC{};
  return dispatch(entry, TextureCreate{texture, &copy}, [&] {
    return real(texture, resource != nullptr ? &copy : nullptr, sampling, view);
  });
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
              dispatch(entry,
                       Alloc{.kind = MemoryKind::pinned, .bytes = bytes, .pinned_at = address},
                       run))
CUFAULT_ENTRY(
    cuMemHostAlloc, (void** address, std::size_t bytes, unsigned flags), (address, bytes, flags),
    dispatch(entry, Alloc{.kind = MemoryKind::pinned, .bytes = bytes, .pinned_at = address}, run))
CUFAULT_ENTRY(cuMemHostRegister_v2, (void* address, std::size_t bytes, unsigned flags),
              (address, bytes, flags),
              dispatch(entry,
                       Alloc{.kind = MemoryKind::pinned,
                             .bytes = bytes,
                             .pinned_at = &address,
                             .is_registered = true},
                       run))
CUFAULT_ENTRY(cuMemFreeHost, (void* address), (address), dispatch(entry, Unpin{address}, run))
CUFAULT_ENTRY(cuMemHostUnregister, (void* address), (address), dispatch(entry, Unpin{address}, run))

CUFAULT_ENTRY(cuMemCreate,
              (CUmemGenericAllocationHandle * pages, std::size_t bytes,
               const CUmemAllocationProp* properties, unsigned long long flags),
              (pages, bytes, properties, flags),
              dispatch(entry, Alloc{MemoryKind::physical, bytes}, run))
CUFAULT_ENTRY(cuMemMap,
              (CUdeviceptr address, std::size_t bytes, std::size_t offset,
               CUmemGenericAllocationHandle pages, unsigned long long flags),
              (address, bytes, offset, pages, flags),
              dispatch(entry, Alloc{MemoryKind::mapping, bytes, address}, run))
CUFAULT_ENTRY(cuMemUnmap, (CUdeviceptr address, std::size_t bytes), (address, bytes),
              dispatch(entry, Unmap{address, bytes}, run))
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
CUFAULT_ENTRY(cuPointerSetAttribute,
              (const void* value, CUpointer_attribute attribute, CUdeviceptr address),
              (value, attribute, address), set_attribute(entry, value, attribute, address, run))
CUFAULT_STREAM_ENTRY(cuStreamAttachMemAsync, _ptsz,
                     (CUstream stream, CUdeviceptr address, std::size_t bytes, unsigned flags),
                     (stream, address, bytes, flags),
                     attach(entry, real, stream, address, bytes, flags))

CUFAULT_ENTRY(cuTexObjectCreate,
              (CUtexObject * texture, const CUDA_RESOURCE_DESC* resource,
               const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view),
              (texture, resource, sampling, view),
              create_texture(entry, real, texture, resource, sampling, view))
CUFAULT_ENTRY(cuTexObjectDestroy, (CUtexObject texture), (texture),
              dispatch(entry, TextureDestroy{texture}, run))

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): they are exported.
CUFAULT_OPAQUE_ENTRY(cuArrayCreate_v2, Alloc{MemoryKind::array})
CUFAULT_OPAQUE_ENTRY(cuArray3DCreate_v2, Alloc{MemoryKind::array})
CUFAULT_OPAQUE_ENTRY(cuMipmappedArrayCreate, Alloc{MemoryKind::array})
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

}  // namespace cufault::shim
