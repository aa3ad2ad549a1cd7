#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include <cufault/shim/session.hpp>

namespace cufault::shim::shaking {

/// Changes the conditions in which the program's next kernel runs.
class Disturbances {
 public:
  explicit Disturbances(Session& session) : session_(&session) {}

  /// Loads the kernels into the current context, once. Loading waits for the GPU.
  void set_up();
  void forget(CUcontext ended);

  void fill_shared_memory(std::uint32_t pattern, CUstream stream);

  /// For some milliseconds, leaves room for only one block on the whole GPU, which must be idle.
  /// A grid that needs more room just waits for that time to end.
  void crowd(CUfunction next_kernel, CUstream side_stream);

 private:
  struct Device {
    unsigned multiprocessors = 0;
    unsigned blocks_each = 0;
    unsigned shared_bytes = 0;
    MappedMemory has_started{};
  };

  Device current();
  void launch(const KernelCall& call, CUstream stream) const;

  Session* session_;
  std::mutex mutex_;
  std::map<CUcontext, Device> devices_;
};

}  // namespace cufault::shim::shaking
