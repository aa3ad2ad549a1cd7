#pragma once

#include <map>
#include <mutex>
#include <utility>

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
  CUresult launch(const KernelCall& call, CUstream stream);

  void forget(CUcontext ended);

 private:
  std::mutex mutex_;
  std::map<std::pair<CUcontext, const char*>, CUmodule> modules_;
};

}  // namespace cufault::shim
