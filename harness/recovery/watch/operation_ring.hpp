#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include <cufault/recovery/monitor.hpp>

namespace cufault::recovery::detail {

/// For a lock that is held briefly and seldom contended: one atomic exchange, to a mutex's two.
class SpinLock {
 public:
  void lock() {
    constexpr int tries_before_sleep = 100;
    for (int tries = 0; is_held_.exchange(true, std::memory_order_acquire); ++tries) {
      if (tries >= tries_before_sleep) {  // A yield would starve a holder of lower priority.
        std::this_thread::sleep_for(std::chrono::microseconds(1));
      }
    }
  }

  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_held_{false};
};

/// The latest operations of one stream. With a ring each, a busy stream cannot push out a quiet
/// stream's operations, and threads that use their own streams share no lock. It is thread-safe.
class OperationRing {
 public:
  static constexpr std::size_t max_name_length = 63;

  OperationRing(std::size_t size, std::uint64_t stream, int device)
      : stream_(stream), device_(device), entries_(size) {}

  [[nodiscard]] std::uint64_t stream() const noexcept { return stream_; }
  [[nodiscard]] int device() const noexcept { return device_; }

  /// Allocates nothing. Returns how many calls there have been.
  std::uint64_t add(const Named& operation, Time time) {
    const std::scoped_lock lock(mutex_);
    Entry& entry = entries_[next_];
    entry.name_length =
        static_cast<std::uint8_t>(operation.name.copy(entry.name.data(), max_name_length));
    entry.file = operation.file;
    entry.line = operation.line;
    entry.time = time;
    next_ = next_ + 1 == entries_.size() ? 0 : next_ + 1;
    ++count_;
    return ++calls_;
  }

  /// As add(), for a call that is only counted.
  std::uint64_t count_call() {
    const std::scoped_lock lock(mutex_);
    return ++calls_;
  }

  /// The number of operations ever added.
  [[nodiscard]] std::uint64_t count() const {
    const std::scoped_lock lock(mutex_);
    return count_;
  }

  /// Marks the first `count` operations as finished.
  void mark_finished(std::uint64_t count) {
    const std::scoped_lock lock(mutex_);
    finished_ = std::max(finished_, count);
  }

  /// The number of calls since the last take_uncounted().
  std::uint64_t take_uncounted() {
    const std::scoped_lock lock(mutex_);
    return calls_ - std::exchange(counted_, calls_);
  }

  struct Contents {
    std::vector<Operation> operations{};  ///< Oldest first.
    std::uint64_t overwritten_in_flight = 0;
  };

  [[nodiscard]] Contents contents() const {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t oldest = count_ - std::min<std::uint64_t>(count_, entries_.size());
    Contents contents{.overwritten_in_flight = oldest - std::min(oldest, finished_)};
    for (std::uint64_t place = oldest; place < count_; ++place) {
      const Entry& entry = entries_[place % entries_.size()];
      contents.operations.push_back({.name = std::string(entry.name.data(), entry.name_length),
                                     .file = entry.file,
                                     .line = entry.line,
                                     .stream = stream_,
                                     .time = entry.time,
                                     .in_flight = place >= finished_});
    }
    return contents;
  }

 private:
  struct Entry {
    std::array<char, max_name_length> name{};
    std::uint8_t name_length = 0;
    const char* file = nullptr;
    int line = 0;
    Time time;
  };

  std::uint64_t stream_;
  int device_;
  mutable SpinLock mutex_;
  std::vector<Entry> entries_;
  std::size_t next_ = 0;  ///< count_ % size, without the division.
  std::uint64_t count_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t counted_ = 0;
};

}  // namespace cufault::recovery::detail
