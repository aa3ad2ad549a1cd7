#include <mutex>

#include <cufault/shim/device_code.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {

CUresult DeviceCode::launch(const KernelCall& call, CUstream stream) {
  const ScopedContext scope;
  CUfunction kernel = nullptr;
  const CUresult found = find(*call.images, call.name, kernel);
  return found != CUDA_SUCCESS
             ? found
             : driver().cuLaunchKernel(kernel, call.blocks, 1U, 1U, call.threads, 1U, 1U,
                                       call.shared_bytes, stream, call.arguments, nullptr);
}

CUresult DeviceCode::find(const KernelImages& images, const char* name, CUfunction& kernel) {
  const ScopedContext scope;
  const std::scoped_lock lock(mutex_);
  CUmodule& module = modules_[{current_context(), &images}];
  CUresult loaded =
      module != nullptr ? CUDA_SUCCESS : driver().cuModuleLoadData(&module, images.fatbin);
  if (loaded != CUDA_SUCCESS) {
    loaded = driver().cuModuleLoadData(&module, images.ptx);
  }
  return loaded != CUDA_SUCCESS ? loaded : driver().cuModuleGetFunction(&kernel, module, name);
}

void DeviceCode::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(modules_, [&](const auto& entry) { return entry.first.first == ended; });
}

}  // namespace cufault::shim
