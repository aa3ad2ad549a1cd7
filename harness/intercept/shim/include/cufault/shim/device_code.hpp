#pragma once

#include <map>
#include <mutex>
#include <utility>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {

struct KernelCall {
  const char* ptx = nullptr;   ///< One of the strings that cufault_add_tool's KERNELS embeds.
  const char* name = nullptr;  ///< Of an `extern "C"` kernel in it.
  void** arguments = nullptr;
  unsigned blocks = 1;
  unsigned threads = 1;
};

/// Launches the tools' own kernels. The shim has no CUDA runtime to register them with, so each
/// context compiles a file's PTX at its first use.
class DeviceCode {
 public:
  /// In the current context. Under CUDA_LAUNCH_BLOCKING, the result may be the kernel's own fault.
  CUresult launch(const KernelCall& call, CUstream stream) {
    const ScopedContext scope;
    const std::scoped_lock lock(mutex_);
    CUmodule& module = modules_[{current_context(), call.ptx}];
    CUfunction kernel = nullptr;
    CUresult result =
        module != nullptr ? CUDA_SUCCESS : driver().cuModuleLoadData(&module, call.ptx);
    if (result == CUDA_SUCCESS) {
      result = driver().cuModuleGetFunction(&kernel, module, call.name);
    }
    if (result == CUDA_SUCCESS) {
      result = driver().cuLaunchKernel(kernel, call.blocks, 1U, 1U, call.threads, 1U, 1U, 0U,
                                       stream, call.arguments, nullptr);
    }
    return result;
  }

  void forget(CUcontext ended) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(modules_, [&](const auto& entry) { return entry.first.first == ended; });
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<CUcontext, const char*>, CUmodule> modules_;
};

}  // namespace cufault::shim
