// Copies, memsets and textures.

#include <cstring>

#include "fake_driver.hpp"

namespace cufault::test::driver {
namespace {

/// Queues work on that device memory.
CUresult queue_access(Call& call, CUdeviceptr address, std::size_t bytes, CUstream stream,
                      const std::function<void()>& access) {
  const CUdevice device = call.device();
  if (reach(device, address, bytes) == nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of std::function.
  return call.queue(stream, [=] {
    if (reach(device, address, bytes) == nullptr) {
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    access();
    return CUDA_SUCCESS;
  });
}

/// `on_device` is `to` or `from`.
CUresult queue_copy(Call& call, void* to, const void* from, CUdeviceptr on_device,
                    std::size_t bytes, CUstream stream) {
  return queue_access(call, on_device, bytes, stream, [=] { std::memcpy(to, from, bytes); });
}

CUresult copy(Call& call, void* to, const void* from, CUdeviceptr on_device, std::size_t bytes,
              CUstream stream) {
  const CUresult queued = queue_copy(call, to, from, on_device, bytes, stream);
  return queued == CUDA_SUCCESS ? call.wait_for_stream(stream) : queued;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-*): the driver's interface.
FAKE_TWINS(cuMemcpyHtoD_v2, _ptds, (CUdeviceptr to, const void* from, std::size_t bytes),
           return copy(call, on_host(to), from, to, bytes, or_default()))
FAKE_TWINS(cuMemcpyDtoH_v2, _ptds, (void* to, CUdeviceptr from, std::size_t bytes),
           return copy(call, to, on_host(from), from, bytes, or_default()))
FAKE_TWINS(cuMemcpyHtoDAsync_v2, _ptsz,
           (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
           return queue_copy(call, on_host(to), from, to, bytes, or_default(stream)))
FAKE_TWINS(cuMemcpyDtoHAsync_v2, _ptsz,
           (void* to, CUdeviceptr from, std::size_t bytes, CUstream stream),
           return queue_copy(call, to, on_host(from), from, bytes, or_default(stream)))
FAKE_TWINS(cuMemcpyDtoDAsync_v2, _ptsz,
           (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
           return queue_copy(call, on_host(to), on_host(from), from, bytes, or_default(stream)))
FAKE_TWINS(cuMemcpyAsync, _ptsz,
           (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
           const bool is_to_pageable = reach(call.device(), to, bytes) == nullptr;
           return (is_to_pageable ? copy : queue_copy)(call, on_host(to), on_host(from),
                                                       is_to_pageable ? from : to, bytes,
                                                       or_default(stream)))
FAKE_TWINS(cuMemsetD8Async, _ptsz,
           (CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream),
           return queue_access(call, to, bytes, or_default(stream),
                               [=] { std::memset(on_host(to), value, bytes); }))

extern "C" {

// A texture is the address that it reads, so that any kernel can fetch from it.
CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* /*sampling*/,
                           const CUDA_RESOURCE_VIEW_DESC* /*view*/) {
  return in_context([&](Call&) {
    if (resource->resType != CU_RESOURCE_TYPE_LINEAR || resource->res.linear.devPtr % 512 != 0) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    *texture = resource->res.linear.devPtr;
    return CUDA_SUCCESS;
  });
}

CUresult cuTexObjectDestroy(CUtexObject /*texture*/) { return CUDA_SUCCESS; }

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-*)

}  // namespace cufault::test::driver
