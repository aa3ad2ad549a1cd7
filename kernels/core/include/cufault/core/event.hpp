#pragma once

#include <memory>

#include <cuda_runtime_api.h>

#include <cufault/core/error.hpp>

namespace cufault {

/// Owns an event that records time.
class Event {
 public:
  Event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "cudaEventCreate");
    event_.reset(event);
  }

  [[nodiscard]] cudaEvent_t get() const noexcept { return event_.get(); }

  void record(cudaStream_t stream) const {
    check(cudaEventRecord(get(), stream), "cudaEventRecord");
  }

  /// Waits for this event, and gives the time on the GPU from `start` to it.
  [[nodiscard]] double seconds_since(const Event& start) const {
    check(cudaEventSynchronize(get()), "cudaEventSynchronize");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), get()), "cudaEventElapsedTime");
    return static_cast<double>(milliseconds) / 1000;
  }

 private:
  struct Destroy {
    // After a sticky error this fails, and there is nothing left to release.
    void operator()(cudaEvent_t event) const noexcept { cudaEventDestroy(event); }
  };

  std::unique_ptr<CUevent_st, Destroy> event_;
};

}  // namespace cufault
