#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

#include <cufault/recovery/reporter.hpp>

namespace cufault::test {

/// The events that a Reporter has published.
class EventRecorder {
 public:
  using Event = recovery::Event;
  using Kind = recovery::EventKind;

  explicit EventRecorder(recovery::Reporter& reporter)
      : subscription_(reporter.subscribe([this](const Event& event) {
          const std::scoped_lock lock(mutex_);
          events_.push_back(event);
          changed_.notify_all();
        })) {}

  /// The events of one kind, once there are `min`, or after a minute.
  std::vector<Event> of(Kind kind, std::ptrdiff_t min = 0) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::minutes(1),
                      [&] { return std::ranges::count(events_, kind, &Event::kind) >= min; });
    std::vector<Event> chosen = events_;
    std::erase_if(chosen, [&](const Event& event) { return event.kind != kind; });
    return chosen;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Event> events_;
  recovery::Reporter::Subscription subscription_;
};

}  // namespace cufault::test
