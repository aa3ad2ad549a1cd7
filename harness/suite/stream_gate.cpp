#include "stream_gate.hpp"

#include <cufault/core/error.hpp>

namespace cufault::detail {

void StreamGate::close(cudaStream_t stream) {
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    deadline_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  }
  const auto wait = [](void* gate) { static_cast<StreamGate*>(gate)->wait(); };
  check(cudaLaunchHostFunc(stream, wait, this), "cudaLaunchHostFunc");
}

void StreamGate::open() {
  const std::scoped_lock lock(mutex_);
  closed_ = false;
  opened_.notify_all();
}

bool StreamGate::expired() {
  const std::scoped_lock lock(mutex_);
  return expired_;
}

void StreamGate::wait() {
  std::unique_lock lock(mutex_);
  if (!opened_.wait_until(lock, deadline_, [&] { return !closed_; })) {
    expired_ = true;
  }
}

}  // namespace cufault::detail
