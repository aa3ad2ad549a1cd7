#include "gate.hpp"

#include <cufault/core/error.hpp>

namespace cufault::detail {

void Gate::close(cudaStream_t stream) {
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    deadline_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  }
  check(cudaLaunchHostFunc(
            stream, [](void* gate) { static_cast<Gate*>(gate)->wait(); }, this),
        "cudaLaunchHostFunc");
}

void Gate::open() {
  const std::scoped_lock lock(mutex_);
  closed_ = false;
  opened_.notify_all();
}

bool Gate::expired() {
  const std::scoped_lock lock(mutex_);
  return expired_;
}

void Gate::wait() {
  std::unique_lock lock(mutex_);
  if (!opened_.wait_until(lock, deadline_, [&] { return !closed_; })) {
    expired_ = true;
  }
}

}  // namespace cufault::detail
