// Allocating and freeing, and what the fence makes of them.

#include <limits>

#include "entry.hpp"

namespace cufault::shim {
namespace {

CUresult allocate(const Entry& entry, CUdeviceptr* pointer, std::size_t bytes,
                  const Fence::Allocate& from_driver) {
  return intercept({.kind = CallKind::alloc, .entry = entry, .bytes = bytes}, [&] {
    Fence* const fence = session().fence();
    return fence != nullptr ? fence->allocate(entry, pointer, bytes, from_driver)
                            : from_driver(pointer, bytes);
  });
}

CUresult allocate_unfenced(const Entry& entry, std::size_t bytes, Unfenced reason, const Run& run) {
  const CUresult result = intercept({.kind = CallKind::alloc, .entry = entry, .bytes = bytes}, run);
  if (const Fence* const fence = session().fence(); fence != nullptr && result == CUDA_SUCCESS) {
    fence->count_unfenced(reason);
  }
  if (reason == Unfenced::managed && result == CUDA_SUCCESS) {
    shared(session().journal().counters().managed_bytes) += bytes;
  }
  return result;
}

CUresult release(const Entry& entry, CUdeviceptr pointer, std::optional<CUstream> stream,
                 const Fence::Free& to_driver) {
  return guard(entry, [&] {
    Fence* const fence = session().fence();
    return fence != nullptr ? fence->free(pointer, stream, to_driver) : to_driver(pointer);
  });
}

/// Only the driver knows the pitch, so it is asked for one row first.
template <class Real>
CUresult allocate_pitched(const Entry& entry, const Real& real, CUdeviceptr* pointer,
                          std::size_t* pitch, std::size_t width, std::size_t height,
                          unsigned element_bytes) {
  static constinit const DriverFunction<decltype(cuMemAlloc_v2)> allocate_linear("cuMemAlloc_v2");
  static constinit const DriverFunction<decltype(cuMemFree_v2)> free("cuMemFree_v2");
  return intercept({.kind = CallKind::alloc, .entry = entry, .bytes = width * height}, [&] {
    Fence* const fence = session().fence();
    CUdeviceptr row = 0;
    if (fence == nullptr || width == 0 || height == 0 ||
        real(&row, pitch, width, 1U, element_bytes) != CUDA_SUCCESS || free(row) != CUDA_SUCCESS ||
        height > std::numeric_limits<std::size_t>::max() / *pitch) {
      return real(pointer, pitch, width, height, element_bytes);
    }
    return fence->allocate(entry, pointer, *pitch * height, std::cref(allocate_linear));
  });
}

template <class Real>
CUresult allocate_on_stream(const Entry& entry, const Real& real, CUdeviceptr* pointer,
                            std::size_t bytes, CUstream stream, const Run& run) {
  if (session().fence() != nullptr && is_capturing(entry.resolve(stream))) {
    return allocate_unfenced(entry, bytes, Unfenced::graph, run);
  }
  return allocate(entry, pointer, bytes, [&](CUdeviceptr* result, std::size_t size) {
    return real(result, size, stream);
  });
}

}  // namespace

CUFAULT_ENTRY(cuMemAlloc_v2, (CUdeviceptr * pointer, std::size_t bytes), (pointer, bytes),
              allocate(entry, pointer, bytes, std::cref(real)))
CUFAULT_ENTRY(cuMemAllocPitch_v2,
              (CUdeviceptr * pointer, std::size_t* pitch, std::size_t width, std::size_t height,
               unsigned element_bytes),
              (pointer, pitch, width, height, element_bytes),
              allocate_pitched(entry, real, pointer, pitch, width, height, element_bytes))
CUFAULT_STREAM_ENTRY(cuMemAllocAsync, _ptsz,
                     (CUdeviceptr * pointer, std::size_t bytes, CUstream stream),
                     (pointer, bytes, stream),
                     allocate_on_stream(entry, real, pointer, bytes, stream, run))
CUFAULT_STREAM_ENTRY(cuMemAllocFromPoolAsync, _ptsz,
                     (CUdeviceptr * pointer, std::size_t bytes, CUmemoryPool pool, CUstream stream),
                     (pointer, bytes, pool, stream),
                     allocate_unfenced(entry, bytes, Unfenced::pool, run))
CUFAULT_ENTRY(cuMemAllocManaged, (CUdeviceptr * pointer, std::size_t bytes, unsigned flags),
              (pointer, bytes, flags), allocate_unfenced(entry, bytes, Unfenced::managed, run))
CUFAULT_ENTRY(cuMemAllocHost_v2, (void** pointer, std::size_t bytes), (pointer, bytes),
              allocate_unfenced(entry, bytes, Unfenced::host, run))
CUFAULT_ENTRY(cuMemHostAlloc, (void** pointer, std::size_t bytes, unsigned flags),
              (pointer, bytes, flags), allocate_unfenced(entry, bytes, Unfenced::host, run))
CUFAULT_ENTRY(cuMemHostRegister_v2, (void* memory, std::size_t bytes, unsigned flags),
              (memory, bytes, flags), allocate_unfenced(entry, bytes, Unfenced::host, run))
CUFAULT_ENTRY(cuMemCreate,
              (CUmemGenericAllocationHandle * pages, std::size_t bytes,
               const CUmemAllocationProp* properties, unsigned long long flags),
              (pages, bytes, properties, flags),
              allocate_unfenced(entry, bytes, Unfenced::mapped, run))

CUFAULT_ENTRY(cuMemFree_v2, (CUdeviceptr pointer), (pointer),
              release(entry, pointer, std::nullopt, std::cref(real)))
CUFAULT_STREAM_ENTRY(cuMemFreeAsync, _ptsz, (CUdeviceptr pointer, CUstream stream),
                     (pointer, stream),
                     release(entry, pointer, entry.resolve(stream),
                             [&](CUdeviceptr which) { return real(which, stream); }))
CUFAULT_ENTRY(cuMemFreeHost, (void* memory), (memory), guard(entry, run))

CUFAULT_ENTRY(cuMemGetInfo_v2, (std::size_t* free, std::size_t* total), (free, total),
              guard(entry, run))

}  // namespace cufault::shim
