#pragma once

#include <atomic>
#include <cstdint>

#include <cuda_runtime_api.h>

// The few calls of the CUDA runtime that cufault::recovery makes, doing what a test says. Device
// memory is the host's, and a stream's id is its handle.

namespace cufault::test {

struct FakeRuntime {
  std::atomic<cudaError_t> queued_fault{cudaSuccess};  ///< The next wait makes it sticky.
  std::atomic<cudaError_t> sticky{cudaSuccess};
  std::atomic<int> device{0};
  std::atomic<int> waits{0};
  std::atomic<bool> is_capturing{false};
  std::atomic<bool> is_busy{false};      ///< Streams never drain.
  std::atomic<bool> copies_hang{false};  ///< For as long as this is set.
  std::atomic<int> copies{0};

  void reset();
};

FakeRuntime& runtime();

/// Sets this thread's last error, as a refused launch does, and returns it.
cudaError_t refuse(cudaError_t code);

inline cudaStream_t stream_with_id(std::uintptr_t id) {
  return reinterpret_cast<cudaStream_t>(id);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace cufault::test
