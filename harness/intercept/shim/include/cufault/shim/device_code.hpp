#pragma once

#include <map>
#include <mutex>
#include <utility>

#include <cuda.h>

#include <cufault/shim/kernel_images.hpp>

namespace cufault::shim {

struct KernelCall {
  const KernelImages* images = nullptr;
  const char* name = nullptr;  ///< Of an `extern "C"` kernel in them.
  void** arguments = nullptr;
  unsigned blocks = 1;
  unsigned threads = 1;
  unsigned shared_bytes = 0;
};

/// Launches the tools' own kernels. The shim has no CUDA runtime to register them with, so each
/// context loads a file's module at its first use.
class DeviceCode {
 public:
  /// In the current context. Under CUDA_LAUNCH_BLOCKING, the result may be the kernel's own fault.
  CUresult launch(const KernelCall& call, CUstream stream);

  /// The kernel in the current context, for a tool that launches it often.
  CUresult find(const KernelImages& images, const char* name, CUfunction& kernel);

  void forget(CUcontext ended);

 private:
  std::mutex mutex_;
  std::map<std::pair<CUcontext, const KernelImages*>, CUmodule> modules_;
};

}  // namespace cufault::shim
