#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include <cuda_runtime_api.h>

namespace cufault::detail {

/// Holds back a stream's work until the host opens the gate, or a second has passed. A host
/// function does the waiting, so nothing spins on the GPU.
class StreamGate {
 public:
  /// The gate must outlive the stream's work.
  void close(cudaStream_t stream);

  void open();

  /// Whether the gate ever had to open by itself.
  [[nodiscard]] bool expired();

 private:
  void wait();

  std::mutex mutex_;
  std::condition_variable opened_;
  std::chrono::steady_clock::time_point deadline_;
  bool closed_ = false;
  bool expired_ = false;
};

}  // namespace cufault::detail
