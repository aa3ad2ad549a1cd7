#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace cufault {

/// Saves on its own thread soon after each request, so that no run waits for the disk. A large
/// record takes long to write, so the thread rests for four fifths of the time.
class CheckpointThread {
 public:
  /// `save` must not throw. It is not called again once it has returned false.
  explicit CheckpointThread(std::function<bool()> save)
      : save_(std::move(save)), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

  void request() {
    const std::scoped_lock lock(mutex_);
    is_requested_ = true;
    wake_.notify_one();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (wake_.wait(lock, stop, [this] { return is_requested_; }) && !stop.stop_requested()) {
      is_requested_ = false;
      lock.unlock();
      const auto start = std::chrono::steady_clock::now();
      if (!save_()) {
        return;
      }
      lock.lock();
      wake_.wait_for(lock, stop, 4 * (std::chrono::steady_clock::now() - start),
                     [] { return false; });
    }
  }

  std::function<bool()> save_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool is_requested_ = false;
  std::jthread thread_;  ///< Last, so that it is joined before the rest is destroyed.
};

}  // namespace cufault
