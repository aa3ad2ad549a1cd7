#pragma once

#include <chrono>
#include <mutex>
#include <set>

#include <cuda.h>

#include "journal.hpp"

namespace cufault::shim {

/// Tells a program that hangs on the host from one that may have left a kernel running. A thread
/// sleeps until the deadline, and then logs whether waiting for the GPU ends.
class HangProbe {
 public:
  HangProbe(std::chrono::steady_clock::time_point deadline, const Journal& journal)
      : deadline_(deadline), journal_(&journal) {}

  /// Call before work is given to the current context.
  void watch_current_context();

  void forget(CUcontext ended);

 private:
  void probe();

  std::chrono::steady_clock::time_point deadline_;
  const Journal* journal_;
  std::once_flag started_;
  std::mutex mutex_;
  std::set<CUcontext> contexts_;
};

}  // namespace cufault::shim
