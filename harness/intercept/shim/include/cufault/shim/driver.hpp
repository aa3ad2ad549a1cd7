#pragma once

#include <atomic>
#include <cstddef>
#include <optional>

#include <cuda.h>

#include <cufault/model/gpu.hpp>

// The real driver. What the shim calls through here, it does not intercept.

namespace cufault::shim {

/// Null if the driver is too old to have it. The library defines this, and so do the unit tests.
void* find_in_driver(const char* name);

/// Looked up at its first use. A guarded static could deadlock: its thread would wait for the
/// loader's lock, which another thread may hold while a library's constructor calls the same
/// function.
template <class Function, void* (*find)(const char*)>
class LazyFunction {
 public:
  explicit constexpr LazyFunction(const char* name) noexcept : name_(name) {}

  [[nodiscard]] const char* name() const { return name_; }

  /// Null if there is no such function.
  Function* get() const {
    if (!is_known_.load(std::memory_order_acquire)) [[unlikely]] {
      address_ = reinterpret_cast<Function*>(find(name_));
      is_known_ = true;
    }
    return address_.load(std::memory_order_relaxed);
  }

 private:
  const char* name_;
  mutable std::atomic<Function*> address_{nullptr};
  mutable std::atomic<bool> is_known_{false};
};

template <class Function>
class DriverFunction : public LazyFunction<Function, find_in_driver> {
 public:
  using LazyFunction<Function, find_in_driver>::LazyFunction;

  template <class... Arguments>
  CUresult operator()(Arguments... arguments) const {
    Function* const function = this->get();
    return function == nullptr ? CUDA_ERROR_NOT_SUPPORTED : function(arguments...);
  }
};

/// Looked up at once, since these are called under the shim's own locks.
template <class Function>
struct EagerFunction : DriverFunction<Function> {
  explicit EagerFunction(const char* name) : DriverFunction<Function>(name) { this->get(); }
};

/// The functions that the shim calls for its own purposes.
struct Driver {
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member.
#define CUFAULT_BIND(name) \
  EagerFunction<decltype(::name)> name { #name }
  // NOLINTEND(bugprone-macro-parentheses)
  CUFAULT_BIND(cuCtxGetCurrent);
  CUFAULT_BIND(cuCtxGetDevice);
  CUFAULT_BIND(cuCtxGetFlags);
  CUFAULT_BIND(cuCtxPopCurrent_v2);
  CUFAULT_BIND(cuCtxPushCurrent_v2);
  CUFAULT_BIND(cuCtxSynchronize);
  CUFAULT_BIND(cuDeviceGetAttribute);
  CUFAULT_BIND(cuDeviceGetCount);
  CUFAULT_BIND(cuDeviceGetMemPool);
  CUFAULT_BIND(cuDeviceGetName);
  CUFAULT_BIND(cuDeviceGetUuid_v2);
  CUFAULT_BIND(cuDevicePrimaryCtxGetState);
  CUFAULT_BIND(cuDriverGetVersion);
  CUFAULT_BIND(cuEventCreate);
  CUFAULT_BIND(cuEventDestroy_v2);
  CUFAULT_BIND(cuEventQuery);
  CUFAULT_BIND(cuEventRecord);
  CUFAULT_BIND(cuEventSynchronize);
  CUFAULT_BIND(cuFuncGetAttribute);
  CUFAULT_BIND(cuFuncSetAttribute);
  CUFAULT_BIND(cuGraphLaunch);
  CUFAULT_BIND(cuKernelGetFunction);
  CUFAULT_BIND(cuLaunchHostFunc);
  CUFAULT_BIND(cuLaunchKernel);
  CUFAULT_BIND(cuLaunchKernelEx);
  CUFAULT_BIND(cuMemAddressReserve);
  CUFAULT_BIND(cuMemAllocAsync);
  CUFAULT_BIND(cuMemAllocFromPoolAsync);
  CUFAULT_BIND(cuMemAllocManaged);
  CUFAULT_BIND(cuMemAlloc_v2);
  CUFAULT_BIND(cuMemCreate);
  CUFAULT_BIND(cuMemFreeAsync);
  CUFAULT_BIND(cuMemFree_v2);
  CUFAULT_BIND(cuMemGetAddressRange_v2);
  CUFAULT_BIND(cuMemGetAllocationGranularity);
  CUFAULT_BIND(cuMemGetInfo_v2);
  CUFAULT_BIND(cuMemHostGetDevicePointer_v2);
  CUFAULT_BIND(cuMemHostRegister_v2);
  CUFAULT_BIND(cuMemMap);
  CUFAULT_BIND(cuMemRelease);
  CUFAULT_BIND(cuMemSetAccess);
  CUFAULT_BIND(cuMemUnmap);
  CUFAULT_BIND(cuMemcpy2DAsync_v2);
  CUFAULT_BIND(cuMemcpy3DAsync_v2);
  CUFAULT_BIND(cuMemcpyAsync);
  CUFAULT_BIND(cuMemcpyDtoDAsync_v2);
  CUFAULT_BIND(cuMemcpyDtoHAsync_v2);
  CUFAULT_BIND(cuMemcpyHtoDAsync_v2);
  CUFAULT_BIND(cuMemsetD16Async);
  CUFAULT_BIND(cuMemsetD2D16Async);
  CUFAULT_BIND(cuMemsetD2D32Async);
  CUFAULT_BIND(cuMemsetD2D8Async);
  CUFAULT_BIND(cuMemsetD32Async);
  CUFAULT_BIND(cuMemsetD8Async);
  CUFAULT_BIND(cuModuleGetFunction);
  CUFAULT_BIND(cuModuleLoadData);
  CUFAULT_BIND(cuPointerGetAttributes);
  CUFAULT_BIND(cuStreamCreate);
  CUFAULT_BIND(cuStreamGetCtx);
  CUFAULT_BIND(cuStreamGetFlags);
  CUFAULT_BIND(cuStreamIsCapturing);
  CUFAULT_BIND(cuStreamQuery);
  CUFAULT_BIND(cuStreamSynchronize);
  CUFAULT_BIND(cuStreamWaitEvent);
  CUFAULT_BIND(cuThreadExchangeStreamCaptureMode);
#undef CUFAULT_BIND

  // Not every toolkit declares these.
  EagerFunction<CUresult(int, const void*, std::size_t*)> cuCoredumpSetAttributeGlobal{
      "cuCoredumpSetAttributeGlobal"};
  EagerFunction<CUresult(unsigned)> cuCtxSetFlags{"cuCtxSetFlags"};
  EagerFunction<CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, void*, void*)>
      cuStreamGetCaptureInfo_v2{"cuStreamGetCaptureInfo_v2"};
  EagerFunction<CUresult(const char**, CUfunction)> cuFuncGetName{"cuFuncGetName"};
  EagerFunction<CUresult(const char**, CUkernel)> cuKernelGetName{"cuKernelGetName"};
  template <class Handle>
  using GetParamInfo = EagerFunction<CUresult(Handle, std::size_t, std::size_t*, std::size_t*)>;
  GetParamInfo<CUfunction> cuFuncGetParamInfo{"cuFuncGetParamInfo"};
  GetParamInfo<CUkernel> cuKernelGetParamInfo{"cuKernelGetParamInfo"};
};

const Driver& driver();

/// Null if this thread has none.
CUcontext current_context();

/// The context whose device a stream-ordered call allocates on, which need not be the current one.
CUcontext context_of(std::optional<CUstream> stream);

/// The current context's GPU. Nothing if there is no usable context.
std::optional<GpuFacts> describe_current_gpu();

/// 0 if the driver does not know the attribute.
int attribute_of(CUdevice device, int attribute);

bool is_under_mps();

bool is_capturing(CUstream stream);

/// The graph that the stream is being captured into, or null.
CUgraph captured_graph(CUstream stream);

/// Where a kernel can reach that memory. Nothing for memory that CUDA does not know of.
std::optional<CUdeviceptr> device_address_of(CUdeviceptr address);

bool is_device_memory(CUdeviceptr address);

/// The driver keeps the host's addresses as numbers too.
inline std::byte* on_host(CUdeviceptr address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Zeros through which a kernel answers without a copy. They are never freed, so that no reader
/// can outlive them.
struct MappedMemory {
  void* on_host = nullptr;  ///< Null if there is none.
  CUdeviceptr on_device = 0;
};

/// For the current context.
MappedMemory map_for_device(std::size_t bytes);

/// Makes a context current, and keeps the shim's own calls from invalidating a capture in progress.
class ScopedContext {
 public:
  explicit ScopedContext(CUcontext context = current_context());
  ScopedContext(const ScopedContext&) = delete;
  ScopedContext(ScopedContext&&) = delete;
  ScopedContext& operator=(const ScopedContext&) = delete;
  ScopedContext& operator=(ScopedContext&&) = delete;
  ~ScopedContext();

 private:
  bool pushed_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace cufault::shim
