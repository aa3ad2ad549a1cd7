#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include <cufault/recovery/event.hpp>

namespace cufault::recovery {

/// Counts and gauges, for what is too frequent to be an event. They add up over all Supervisors
/// that share a Reporter.
struct Counters {
  std::atomic<std::uint64_t> calls{0};
  std::array<std::atomic<std::uint64_t>, names_of(Outcome{}).size()> batches{};  ///< By Outcome.
  std::atomic<std::uint64_t> failed_deliveries{0};  ///< Callbacks that threw.
  std::atomic<int> ready_workers{0};
  std::atomic<int> wanted_workers{0};
  std::atomic<int> open_breakers{0};
};

/// Delivers events to subscribed callbacks. It is thread-safe, and must outlive all that report to
/// it.
class Reporter {
 public:
  using Callback = std::function<void(const Event&)>;

  /// Once its last copy is gone, the callback is not running on another thread, and never will be.
  using Subscription = std::shared_ptr<void>;

  Reporter();

  /// Callbacks run one at a time, in the order of subscription, on the thread that publishes the
  /// event. That may be a Supervisor's thread, so a callback must be brief and must not call the
  /// Supervisor.
  [[nodiscard]] Subscription subscribe(Callback callback);

  /// A callback that throws is counted, and the others still run.
  void publish(const Event& event) noexcept;

  [[nodiscard]] Counters& counters() noexcept { return counters_; }
  [[nodiscard]] const Counters& counters() const noexcept { return counters_; }

 private:
  struct Subscribers;

  std::shared_ptr<Subscribers> subscribers_;
  Counters counters_;
};

}  // namespace cufault::recovery
