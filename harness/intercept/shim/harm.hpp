#pragma once

#include <map>
#include <mutex>

#include <cufault/intercept/rule.hpp>

#include "call.hpp"

namespace cufault::shim {

/// What the shim does to a program on the GPU. Each of its kernels is one thread that ends at once.
class Harm {
 public:
  /// Queues a kernel that fails an assert or goes through null. Under CUDA_LAUNCH_BLOCKING, the
  /// result is that fault's.
  CUresult queue_fault(Effect effect, CUstream stream);

  /// Spoils the destination of a linear copy that has just been made or queued.
  CUresult spoil(const Call& copy, const Damage& damage);

  void forget(CUcontext ended);

 private:
  CUresult launch(const char* name, void** arguments, CUstream stream);
  CUresult queue_damage(CUdeviceptr buffer, const Damage& damage, CUstream stream);

  std::mutex mutex_;
  std::map<CUcontext, CUmodule> modules_;
};

}  // namespace cufault::shim
