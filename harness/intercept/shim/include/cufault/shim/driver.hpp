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

/// Found at its first use. A static with a guard would not do: its thread would wait for the
/// loader's lock, which another may hold while a library's constructor calls the same function.
template <class Function, void* (*find)(const char*)>
class LateFunction {
 public:
  explicit constexpr LateFunction(const char* name) noexcept : name_(name) {}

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
class DriverFunction : public LateFunction<Function, find_in_driver> {
 public:
  using LateFunction<Function, find_in_driver>::LateFunction;

  template <class... Arguments>
  CUresult operator()(Arguments... arguments) const {
    Function* const function = this->get();
    return function == nullptr ? CUDA_ERROR_NOT_SUPPORTED : function(arguments...);
  }
};

/// All that the shim calls for its own purposes.
struct Driver {
  /// Found at once, since these are called under the shim's own locks.
  template <class Function>
  struct F : DriverFunction<Function> {
    explicit F(const char* name) : DriverFunction<Function>(name) { this->get(); }
  };

  F<decltype(cuDriverGetVersion)> version{"cuDriverGetVersion"};
  F<decltype(cuDeviceGetAttribute)> device_attribute{"cuDeviceGetAttribute"};
  F<decltype(cuDeviceGetName)> device_name{"cuDeviceGetName"};
  F<decltype(cuDeviceGetUuid_v2)> device_uuid{"cuDeviceGetUuid_v2"};
  F<decltype(cuDevicePrimaryCtxGetState)> primary_state{"cuDevicePrimaryCtxGetState"};

  F<decltype(cuCtxGetCurrent)> current_context{"cuCtxGetCurrent"};
  F<decltype(cuCtxGetDevice)> current_device{"cuCtxGetDevice"};
  F<decltype(cuCtxPushCurrent_v2)> push_context{"cuCtxPushCurrent_v2"};
  F<decltype(cuCtxPopCurrent_v2)> pop_context{"cuCtxPopCurrent_v2"};
  F<decltype(cuCtxSynchronize)> wait_for_context{"cuCtxSynchronize"};

  F<decltype(cuStreamCreate)> create_stream{"cuStreamCreate"};
  F<decltype(cuStreamSynchronize)> wait_for_stream{"cuStreamSynchronize"};
  F<decltype(cuStreamIsCapturing)> capture_status{"cuStreamIsCapturing"};
  F<decltype(cuThreadExchangeStreamCaptureMode)> swap_capture_mode{
      "cuThreadExchangeStreamCaptureMode"};

  F<decltype(cuModuleLoadData)> load_module{"cuModuleLoadData"};
  F<decltype(cuModuleGetFunction)> find_kernel{"cuModuleGetFunction"};
  F<decltype(cuLaunchKernel)> launch{"cuLaunchKernel"};
  F<CUresult(const char**, CUfunction)> function_name{"cuFuncGetName"};  // Both since 12.3.
  F<CUresult(const char**, CUkernel)> kernel_name{"cuKernelGetName"};
  F<CUresult(CUfunction, std::size_t, std::size_t*, std::size_t*)> function_parameter{
      "cuFuncGetParamInfo"};  // Both since 12.4.
  F<CUresult(CUkernel, std::size_t, std::size_t*, std::size_t*)> kernel_parameter{
      "cuKernelGetParamInfo"};

  F<decltype(cuMemAlloc_v2)> allocate{"cuMemAlloc_v2"};
  F<decltype(cuMemAllocAsync)> allocate_async{"cuMemAllocAsync"};
  F<decltype(cuMemAllocFromPoolAsync)> allocate_from_pool{"cuMemAllocFromPoolAsync"};
  F<decltype(cuMemAllocManaged)> allocate_managed{"cuMemAllocManaged"};
  F<decltype(cuMemFree_v2)> free{"cuMemFree_v2"};
  F<decltype(cuMemFreeAsync)> free_async{"cuMemFreeAsync"};

  F<decltype(cuMemGetInfo_v2)> memory_info{"cuMemGetInfo_v2"};
  F<decltype(cuPointerGetAttributes)> pointer_attributes{"cuPointerGetAttributes"};
  F<decltype(cuMemcpyHtoDAsync_v2)> upload{"cuMemcpyHtoDAsync_v2"};
  F<decltype(cuMemcpyDtoHAsync_v2)> download{"cuMemcpyDtoHAsync_v2"};

  F<decltype(cuMemGetAllocationGranularity)> page_size{"cuMemGetAllocationGranularity"};
  F<decltype(cuMemAddressReserve)> reserve_addresses{"cuMemAddressReserve"};
  F<decltype(cuMemCreate)> create_pages{"cuMemCreate"};
  F<decltype(cuMemRelease)> release_pages{"cuMemRelease"};
  F<decltype(cuMemMap)> map{"cuMemMap"};
  F<decltype(cuMemUnmap)> unmap{"cuMemUnmap"};
  F<decltype(cuMemSetAccess)> set_access{"cuMemSetAccess"};
};

const Driver& driver();

/// Null if this thread has none.
CUcontext current_context();

/// The current context's GPU. Nothing if there is no usable context.
std::optional<GpuFacts> describe_current_gpu();

bool is_under_mps();

bool is_capturing(CUstream stream);

/// Where a kernel can reach that memory. Nothing for memory that CUDA does not know of.
std::optional<CUdeviceptr> device_address_of(CUdeviceptr address);

bool is_device_memory(CUdeviceptr address);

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
