#include "disturbances.hpp"

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include <cufault/errors/error_codes.hpp>

namespace cufault::shim {
extern const KernelImages shake_kernels;
}  // namespace cufault::shim

namespace cufault::shim::shaking {

void Disturbances::set_up() { current(); }

void Disturbances::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  devices_.erase(ended);
}

void Disturbances::fill_shared_memory(std::uint32_t pattern, CUstream stream) {
  const Device device = current();
  unsigned words = device.shared_bytes / sizeof pattern;
  std::array<void*, 2> arguments{&pattern, &words};
  launch({&shake_kernels, "cufault_fill_shared", arguments.data(), device.multiprocessors, 1024,
          device.shared_bytes},
         stream);
}

void Disturbances::crowd(CUfunction next_kernel, CUstream side_stream) {
  const ScopedContext unaffected_by_captures;
  // Loading it at its launch would wait until the room is free again.
  driver().cuKernelGetFunction(&next_kernel, reinterpret_cast<CUkernel>(next_kernel));
  int registers = 0;
  driver().cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, next_kernel);

  Device device = current();
  if (device.has_started.on_host == nullptr ||
      driver().cuStreamSynchronize(side_stream) != CUDA_SUCCESS) {
    return;
  }
  const std::atomic_ref has_started(*static_cast<unsigned*>(device.has_started.on_host));
  has_started = 0;
  unsigned microseconds = 10'000;
  std::array<void*, 2> arguments{&device.has_started.on_device, &microseconds};
  launch({&shake_kernels, "cufault_occupy", arguments.data(),
          (device.multiprocessors * device.blocks_each) - 1},
         side_stream);
  while (has_started == 0 && driver().cuStreamQuery(side_stream) == CUDA_ERROR_NOT_READY) {
    std::this_thread::yield();
  }
}

Disturbances::Device Disturbances::current() {
  const std::scoped_lock lock(mutex_);
  CUcontext context = current_context();
  if (const auto known = devices_.find(context); known != devices_.end()) {
    return known->second;
  }
  const ScopedContext scope;
  CUdevice number = 0;
  CUfunction occupy = nullptr;
  CUfunction fill = nullptr;
  if (driver().cuCtxGetDevice(&number) != CUDA_SUCCESS ||
      session_->device_code().find(shake_kernels, "cufault_occupy", occupy) != CUDA_SUCCESS ||
      session_->device_code().find(shake_kernels, "cufault_fill_shared", fill) != CUDA_SUCCESS) {
    return {};
  }
  const auto attribute = [&](int name) {
    return static_cast<unsigned>(attribute_of(number, name));
  };
  const Device device{attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                      map_for_device(sizeof(unsigned))};
  driver().cuFuncSetAttribute(fill, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                              static_cast<int>(device.shared_bytes));
  int registers = 0;
  driver().cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, occupy);
  return devices_[context] = device;
}

void Disturbances::launch(const KernelCall& call, CUstream stream) const {
  const CUresult result = session_->device_code().launch(call, stream);
  if (result != CUDA_SUCCESS && !is_sticky(result) && result != CUDA_ERROR_INVALID_HANDLE) {
    session_->log().add_error(std::string(call.name) + " could not be launched", result);
  }
}

}  // namespace cufault::shim::shaking
