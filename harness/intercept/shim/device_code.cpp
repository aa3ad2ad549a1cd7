#include <mutex>

#include <cufault/shim/device_code.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {

CUresult DeviceCode::launch(const KernelCall& call, CUstream stream) {
  const ScopedContext scope;
  const std::scoped_lock lock(mutex_);
  CUmodule& module = modules_[{current_context(), call.ptx}];
  CUfunction kernel = nullptr;
  CUresult result = module != nullptr ? CUDA_SUCCESS : driver().cuModuleLoadData(&module, call.ptx);
  if (result == CUDA_SUCCESS) {
    result = driver().cuModuleGetFunction(&kernel, module, call.name);
  }
  if (result == CUDA_SUCCESS) {
    result = driver().cuLaunchKernel(kernel, call.blocks, 1U, 1U, call.threads, 1U, 1U, 0U, stream,
                                     call.arguments, nullptr);
  }
  return result;
}

void DeviceCode::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(modules_, [&](const auto& entry) { return entry.first.first == ended; });
}

}  // namespace cufault::shim
