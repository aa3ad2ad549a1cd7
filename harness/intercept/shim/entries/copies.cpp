// Copies, which rules may pick, and fills, which only fail after a sticky error.

#include <numeric>
#include <span>

#include "entry.hpp"

namespace cufault::shim {
namespace {

/// Stands for the stream of a call that takes none, and that has ended when it returns.
constexpr std::optional<CUstream> blocking;

Call copy(const Entry& entry, std::uint64_t bytes, std::optional<CUstream> stream) {
  return {.kind = CallKind::copy,
          .entry = entry,
          .stream = stream.value_or(nullptr),
          .waits_for = stream ? Wait::nothing : Wait::stream,
          .bytes = bytes};
}

/// `kind` is where the entry point's name says that `to` is.
CUresult copy_linear(const Entry& entry, std::optional<Destination> kind, CUdeviceptr to,
                     CUdeviceptr from, std::size_t bytes, std::optional<CUstream> stream,
                     const Run& run) {
  Call call = copy(entry, bytes, stream);
  call.to = kind;
  call.destination = to;
  call.is_linear = true;
  return intercept(call, [&] {
    // The driver refuses a copy that leaves an allocation, but knows only of the fence's pages.
    Fence* const fence = session().fence();
    const bool overruns =
        fence != nullptr && (fence->overruns(to, bytes) || fence->overruns(from, bytes));
    return overruns ? CUDA_ERROR_INVALID_VALUE : run();
  });
}

CUdeviceptr address_of(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }

template <class Shape>
CUresult copy_shaped(const Entry& entry, const Shape* shape, std::optional<CUstream> stream,
                     const Run& run) {
  if (shape == nullptr) {
    return run();
  }
  std::uint64_t bytes = shape->WidthInBytes * shape->Height;
  if constexpr (requires { shape->Depth; }) {
    bytes *= shape->Depth;
  }
  Call call = copy(entry, bytes, stream);
  call.destination = shape->dstDevice;
  if (shape->dstMemoryType != CU_MEMORYTYPE_UNIFIED) {
    call.to = shape->dstMemoryType == CU_MEMORYTYPE_HOST ? Destination::host : Destination::device;
  }
  return intercept(call, run);
}

#if CUDA_VERSION >= 13000
CUresult copy_batch(const Entry& entry, const CUdeviceptr* to, const std::size_t* sizes,
                    std::size_t count, CUstream stream, const Run& run) {
  if (to == nullptr || sizes == nullptr || count == 0) {
    return run();
  }
  const std::span each(sizes, count);
  Call call = copy(entry, std::reduce(each.begin(), each.end()), stream);
  call.destination = *to;
  return intercept(call, run);
}
#endif

}  // namespace

CUFAULT_STREAM_ENTRY(cuMemcpy, _ptds, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes),
                     (to, from, bytes),
                     copy_linear(entry, std::nullopt, to, from, bytes, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpyAsync, _ptsz,
                     (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
                     (to, from, bytes, stream),
                     copy_linear(entry, std::nullopt, to, from, bytes, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpyHtoD_v2, _ptds, (CUdeviceptr to, const void* from, std::size_t bytes),
                     (to, from, bytes),
                     copy_linear(entry, Destination::device, to, address_of(from), bytes, blocking,
                                 run))
CUFAULT_STREAM_ENTRY(cuMemcpyHtoDAsync_v2, _ptsz,
                     (CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream),
                     (to, from, bytes, stream),
                     copy_linear(entry, Destination::device, to, address_of(from), bytes, stream,
                                 run))
CUFAULT_STREAM_ENTRY(cuMemcpyDtoH_v2, _ptds, (void* to, CUdeviceptr from, std::size_t bytes),
                     (to, from, bytes),
                     copy_linear(entry, Destination::host, address_of(to), from, bytes, blocking,
                                 run))
CUFAULT_STREAM_ENTRY(cuMemcpyDtoHAsync_v2, _ptsz,
                     (void* to, CUdeviceptr from, std::size_t bytes, CUstream stream),
                     (to, from, bytes, stream),
                     copy_linear(entry, Destination::host, address_of(to), from, bytes, stream,
                                 run))
CUFAULT_STREAM_ENTRY(cuMemcpyDtoD_v2, _ptds, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes),
                     (to, from, bytes),
                     copy_linear(entry, Destination::device, to, from, bytes, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpyDtoDAsync_v2, _ptsz,
                     (CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream),
                     (to, from, bytes, stream),
                     copy_linear(entry, Destination::device, to, from, bytes, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpyPeer, _ptds,
                     (CUdeviceptr to, CUcontext receiver, CUdeviceptr from, CUcontext sender,
                      std::size_t bytes),
                     (to, receiver, from, sender, bytes),
                     copy_linear(entry, Destination::device, to, from, bytes, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpyPeerAsync, _ptsz,
                     (CUdeviceptr to, CUcontext receiver, CUdeviceptr from, CUcontext sender,
                      std::size_t bytes, CUstream stream),
                     (to, receiver, from, sender, bytes, stream),
                     copy_linear(entry, Destination::device, to, from, bytes, stream, run))

CUFAULT_STREAM_ENTRY(cuMemcpy2D_v2, _ptds, (const CUDA_MEMCPY2D* shape), (shape),
                     copy_shaped(entry, shape, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpy2DUnaligned_v2, _ptds, (const CUDA_MEMCPY2D* shape), (shape),
                     copy_shaped(entry, shape, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpy3D_v2, _ptds, (const CUDA_MEMCPY3D* shape), (shape),
                     copy_shaped(entry, shape, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpy3DPeer, _ptds, (const CUDA_MEMCPY3D_PEER* shape), (shape),
                     copy_shaped(entry, shape, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpy2DAsync_v2, _ptsz, (const CUDA_MEMCPY2D* shape, CUstream stream),
                     (shape, stream), copy_shaped(entry, shape, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpy3DAsync_v2, _ptsz, (const CUDA_MEMCPY3D* shape, CUstream stream),
                     (shape, stream), copy_shaped(entry, shape, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpy3DPeerAsync, _ptsz, (const CUDA_MEMCPY3D_PEER* shape, CUstream stream),
                     (shape, stream), copy_shaped(entry, shape, stream, run))
#if CUDA_VERSION >= 13000
CUFAULT_STREAM_ENTRY(cuMemcpyBatchAsync_v2, _ptsz,
                     (CUdeviceptr * to, CUdeviceptr* from, std::size_t* sizes, std::size_t count,
                      CUmemcpyAttributes* attributes, std::size_t* starts, std::size_t kinds,
                      CUstream stream),
                     (to, from, sizes, count, attributes, starts, kinds, stream),
                     copy_batch(entry, to, sizes, count, stream, run))
#endif

CUFAULT_STREAM_ENTRY(cuMemsetD8_v2, _ptds, (CUdeviceptr to, unsigned char value, std::size_t count),
                     (to, value, count), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuMemsetD8Async, _ptsz,
                     (CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream),
                     (to, value, count, stream), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuMemsetD16_v2, _ptds,
                     (CUdeviceptr to, unsigned short value, std::size_t count), (to, value, count),
                     guard(entry, run))
CUFAULT_STREAM_ENTRY(cuMemsetD16Async, _ptsz,
                     (CUdeviceptr to, unsigned short value, std::size_t count, CUstream stream),
                     (to, value, count, stream), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuMemsetD32_v2, _ptds, (CUdeviceptr to, unsigned value, std::size_t count),
                     (to, value, count), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuMemsetD32Async, _ptsz,
                     (CUdeviceptr to, unsigned value, std::size_t count, CUstream stream),
                     (to, value, count, stream), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuMemsetD2D8_v2, _ptds,
                     (CUdeviceptr to, std::size_t pitch, unsigned char value, std::size_t width,
                      std::size_t height),
                     (to, pitch, value, width, height), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuMemsetD2D8Async, _ptsz,
                     (CUdeviceptr to, std::size_t pitch, unsigned char value, std::size_t width,
                      std::size_t height, CUstream stream),
                     (to, pitch, value, width, height, stream), guard(entry, run))

}  // namespace cufault::shim
