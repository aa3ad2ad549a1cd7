// Copies and memsets.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstring>
#include <span>
#include <vector>

#include "entry.hpp"

namespace cufault::shim {
namespace {

// A shim that was built with an older toolkit must still see the batches of a newer program.
#if CUDA_VERSION >= 12080
using CopyAttributes = CUmemcpyAttributes;
using DriverBoxCopy = CUDA_MEMCPY3D_BATCH_OP;
#else
using CopyAttributes = void;
using DriverBoxCopy = void;
#endif

/// The layout of CUDA_MEMCPY3D_BATCH_OP.
struct BoxCopy {
  struct Operand {
    int type;  ///< 1 for a pointer, which the next three then describe.
    CUdeviceptr address;
    std::size_t row_length;
    std::size_t layer_height;
    std::uint64_t hint;
  };

  Operand from;
  Operand to;
  std::array<std::size_t, 3> extent;
  std::uint64_t flags;
};
#if CUDA_VERSION >= 12080
static_assert(sizeof(BoxCopy) == sizeof(DriverBoxCopy));
static_assert(offsetof(BoxCopy, extent) == offsetof(DriverBoxCopy, extent));
#endif

/// Stands for the stream of a call that takes none.
constexpr std::optional<CUstream> blocking;

constexpr std::optional<Destination> either_side;
constexpr std::optional to_device = Destination::device;
constexpr std::optional to_host = Destination::host;

CUdeviceptr address_of(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }

/// The driver refuses a copy that leaves an allocation, if it knows the allocation's bounds.
bool overruns(CUdeviceptr address, std::size_t bytes) {
  const std::optional<Allocation> allocation = session().find_hidden(address);
  return allocation && allocation->is_overrun_by(address, bytes);
}

/// An array's address is 0.
CUresult copy_linear(const Entry& entry, std::optional<Destination> destination, CUdeviceptr to,
                     CUdeviceptr from, std::size_t bytes, std::optional<CUstream> stream,
                     const Run& run) {
  const CopyRegion region{
      .to = to, .from = from, .width = bytes, .stated_destination = destination};
  const Copy copy{.regions = {&region, 1}, .is_async = stream.has_value(), .is_linear = to != 0};
  return dispatch(entry, copy, stream.value_or(nullptr), [&] {
    return overruns(to, bytes) || overruns(from, bytes) ? CUDA_ERROR_INVALID_VALUE : run();
  });
}

/// With no regions, the arguments are bad, and the driver will say so.
CUresult copy_regions(const Entry& entry, std::span<const CopyRegion> regions,
                      std::optional<CUstream> stream, const Run& run) {
  if (regions.empty()) {
    return dispatch(entry, OtherCall{}, run);
  }
  return dispatch(entry, Copy{regions, stream.has_value()}, stream.value_or(nullptr), run);
}

template <class Shape>
CUresult copy_shaped(const Entry& entry, const Shape* shape, std::optional<CUstream> stream,
                     const Run& run) {
  if (shape == nullptr) {
    return copy_regions(entry, {}, stream, run);
  }
  CopyRegion region{
      .width = shape->WidthInBytes, .rows = shape->Height, .row_pitch = shape->dstPitch};
  region.to = (shape->dstY * shape->dstPitch) + shape->dstXInBytes;
  if constexpr (requires { shape->Depth; }) {
    region.slices = shape->Depth;
    region.slice_pitch = shape->dstHeight * shape->dstPitch;
    region.to += shape->dstZ * region.slice_pitch;
  }
  const bool is_host = shape->dstMemoryType == CU_MEMORYTYPE_HOST;
  const CUdeviceptr base = is_host ? address_of(shape->dstHost) : shape->dstDevice;
  region.to = shape->dstMemoryType != CU_MEMORYTYPE_ARRAY ? base + region.to : 0;
  if (shape->srcMemoryType != CU_MEMORYTYPE_ARRAY) {
    const bool is_from_host = shape->srcMemoryType == CU_MEMORYTYPE_HOST;
    region.from = is_from_host ? address_of(shape->srcHost) : shape->srcDevice;
  }
  if (shape->dstMemoryType != CU_MEMORYTYPE_UNIFIED) {
    region.stated_destination = is_host ? to_host : to_device;
  }
  Copy copy{{&region, 1}, stream.has_value()};
  if constexpr (std::same_as<Shape, CUDA_MEMCPY2D>) {
    copy.shape_2d = shape;
  } else if constexpr (std::same_as<Shape, CUDA_MEMCPY3D>) {
    copy.shape_3d = shape;
  }
  return dispatch(entry, copy, stream.value_or(nullptr), run);
}

CUresult copy_batch(const Entry& entry, const CUdeviceptr* to, const CUdeviceptr* from,
                    const std::size_t* sizes, std::size_t count, CUstream stream, const Run& run) {
  std::vector<CopyRegion> regions;
  for (std::size_t index = 0; to != nullptr && from != nullptr && sizes != nullptr && index < count;
       ++index) {
    regions.push_back({.to = to[index], .from = from[index], .width = sizes[index]});
  }
  return copy_regions(entry, regions, stream, run);
}

CopyRegion region_of(const BoxCopy& box) {
  const auto [width, rows, slices] = box.extent;
  CopyRegion region{.from = box.from.type == 1 ? box.from.address : 0,
                    .width = width,
                    .rows = rows,
                    .slices = slices};
  if (box.to.type != 1) {
    region.stated_destination = to_device;
  } else if (box.from.type != 1) {  // The extent is in the array's elements, of unknown size.
    region.stated_destination = CopyRegion{.to = box.to.address}.destination();
  } else {
    region.to = box.to.address;
    region.row_pitch = std::max(box.to.row_length, width);
    region.slice_pitch = std::max(box.to.layer_height, rows) * region.row_pitch;
  }
  return region;
}

CUresult copy_boxes(const Entry& entry, const void* boxes, std::size_t count, CUstream stream,
                    const Run& run) {
  std::vector<CopyRegion> regions;
  for (std::size_t index = 0; boxes != nullptr && index < count; ++index) {
    BoxCopy box{};
    std::memcpy(&box, static_cast<const char*>(boxes) + (index * sizeof box), sizeof box);
    regions.push_back(region_of(box));
  }
  return copy_regions(entry, regions, stream, run);
}

CUresult fill(const Entry& entry, CopyRegion region, auto value, std::optional<CUstream> stream,
              const Run& run) {
  region.stated_destination = to_device;
  return dispatch(entry, Memset{region, stream.has_value(), value, sizeof value},
                  stream.value_or(nullptr), run);
}

}  // namespace

// Defines a copy or a memset in all four forms: blocking or on a stream, each with its per-thread
// variant. In `result`, `stream` is `blocking` or the call's own.
#define CUFAULT_UNPACK(...) __VA_ARGS__
#define CUFAULT_COPY_ENTRIES(name, async_name, parameters, arguments, ...)                    \
  CUFAULT_STREAM_ENTRY(name, _ptds, parameters, arguments,                                    \
                       [&](std::optional<CUstream> stream) { return __VA_ARGS__; }(blocking)) \
  CUFAULT_STREAM_ENTRY(async_name, _ptsz, (CUFAULT_UNPACK parameters, CUstream stream),       \
                       (CUFAULT_UNPACK arguments, stream), __VA_ARGS__)

CUFAULT_COPY_ENTRIES(cuMemcpy, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, std::size_t bytes),
                     (to, from, bytes),
                     copy_linear(entry, either_side, to, from, bytes, stream, run))
CUFAULT_COPY_ENTRIES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2,
                     (CUdeviceptr to, const void* from, std::size_t bytes), (to, from, bytes),
                     copy_linear(entry, to_device, to, address_of(from), bytes, stream, run))
CUFAULT_COPY_ENTRIES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2,
                     (void* to, CUdeviceptr from, std::size_t bytes), (to, from, bytes),
                     copy_linear(entry, to_host, address_of(to), from, bytes, stream, run))
CUFAULT_COPY_ENTRIES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2,
                     (CUdeviceptr to, CUdeviceptr from, std::size_t bytes), (to, from, bytes),
                     copy_linear(entry, to_device, to, from, bytes, stream, run))
CUFAULT_COPY_ENTRIES(cuMemcpyPeer, cuMemcpyPeerAsync,
                     (CUdeviceptr to, CUcontext receiver, CUdeviceptr from, CUcontext sender,
                      std::size_t bytes),
                     (to, receiver, from, sender, bytes),
                     copy_linear(entry, to_device, to, from, bytes, stream, run))

CUFAULT_COPY_ENTRIES(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2,
                     (CUarray to, std::size_t offset, const void* from, std::size_t bytes),
                     (to, offset, from, bytes),
                     copy_linear(entry, to_device, 0, address_of(from), bytes, stream, run))
CUFAULT_COPY_ENTRIES(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2,
                     (void* to, CUarray from, std::size_t offset, std::size_t bytes),
                     (to, from, offset, bytes),
                     copy_linear(entry, to_host, address_of(to), 0, bytes, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpyDtoA_v2, _ptds,
                     (CUarray to, std::size_t offset, CUdeviceptr from, std::size_t bytes),
                     (to, offset, from, bytes),
                     copy_linear(entry, to_device, 0, from, bytes, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpyAtoD_v2, _ptds,
                     (CUdeviceptr to, CUarray from, std::size_t offset, std::size_t bytes),
                     (to, from, offset, bytes),
                     copy_linear(entry, to_device, to, 0, bytes, blocking, run))
CUFAULT_STREAM_ENTRY(cuMemcpyAtoA_v2, _ptds,
                     (CUarray to, std::size_t to_offset, CUarray from, std::size_t from_offset,
                      std::size_t bytes),
                     (to, to_offset, from, from_offset, bytes),
                     copy_linear(entry, to_device, 0, 0, bytes, blocking, run))

CUFAULT_COPY_ENTRIES(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D* shape), (shape),
                     copy_shaped(entry, shape, stream, run))
CUFAULT_COPY_ENTRIES(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D* shape), (shape),
                     copy_shaped(entry, shape, stream, run))
CUFAULT_COPY_ENTRIES(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, (const CUDA_MEMCPY3D_PEER* shape),
                     (shape), copy_shaped(entry, shape, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpy2DUnaligned_v2, _ptds, (const CUDA_MEMCPY2D* shape), (shape),
                     copy_shaped(entry, shape, blocking, run))

// The first versions are those of CUDA 12.8.
#undef cuMemcpyBatchAsync
#undef cuMemcpy3DBatchAsync
CUFAULT_STREAM_ENTRY(cuMemcpyBatchAsync, _ptsz,
                     (CUdeviceptr * to, CUdeviceptr* from, std::size_t* sizes, std::size_t count,
                      CopyAttributes* attributes, std::size_t* starts, std::size_t kinds,
                      std::size_t* failed, CUstream stream),
                     (to, from, sizes, count, attributes, starts, kinds, failed, stream),
                     copy_batch(entry, to, from, sizes, count, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpyBatchAsync_v2, _ptsz,
                     (CUdeviceptr * to, CUdeviceptr* from, std::size_t* sizes, std::size_t count,
                      CopyAttributes* attributes, std::size_t* starts, std::size_t kinds,
                      CUstream stream),
                     (to, from, sizes, count, attributes, starts, kinds, stream),
                     copy_batch(entry, to, from, sizes, count, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpy3DBatchAsync, _ptsz,
                     (std::size_t count, DriverBoxCopy* boxes, std::size_t* failed,
                      unsigned long long flags, CUstream stream),
                     (count, boxes, failed, flags, stream),
                     copy_boxes(entry, boxes, count, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpy3DBatchAsync_v2, _ptsz,
                     (std::size_t count, DriverBoxCopy* boxes, unsigned long long flags,
                      CUstream stream),
                     (count, boxes, flags, stream), copy_boxes(entry, boxes, count, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpyWithAttributesAsync, _ptsz,
                     (CUdeviceptr to, CUdeviceptr from, std::size_t bytes,
                      CopyAttributes* attributes, CUstream stream),
                     (to, from, bytes, attributes, stream),
                     copy_linear(entry, either_side, to, from, bytes, stream, run))
CUFAULT_STREAM_ENTRY(cuMemcpy3DWithAttributesAsync, _ptsz,
                     (DriverBoxCopy * box, unsigned long long flags, CUstream stream),
                     (box, flags, stream), copy_boxes(entry, box, 1, stream, run))

// NOLINTBEGIN(bugprone-macro-parentheses): `Value` is a type.
#define CUFAULT_MEMSET_ENTRIES(bits, Value)                                                        \
  CUFAULT_COPY_ENTRIES(cuMemsetD##bits##_v2, cuMemsetD##bits##Async,                               \
                       (CUdeviceptr to, Value value, std::size_t count), (to, value, count),       \
                       fill(entry, {.to = to, .width = count * sizeof value}, value, stream, run)) \
  CUFAULT_COPY_ENTRIES(                                                                            \
      cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                                            \
      (CUdeviceptr to, std::size_t pitch, Value value, std::size_t count, std::size_t rows),       \
      (to, pitch, value, count, rows),                                                             \
      fill(entry, {.to = to, .width = count * sizeof value, .rows = rows, .row_pitch = pitch},     \
           value, stream, run))
// NOLINTEND(bugprone-macro-parentheses)

CUFAULT_MEMSET_ENTRIES(8, unsigned char)
CUFAULT_MEMSET_ENTRIES(16, unsigned short)
CUFAULT_MEMSET_ENTRIES(32, unsigned)

}  // namespace cufault::shim
