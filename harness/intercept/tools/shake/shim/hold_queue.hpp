#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "deferred_call.hpp"
#include "host_watch.hpp"
#include "serial_runner.hpp"

namespace cufault::shim::shaking {

/// Delays chosen operations by keeping them from the driver, with all that follows them, until the
/// program's own order needs them.
///
/// A sleeping kernel would not do: loading a module waits for all that is queued, and a kernel is
/// loaded at its first launch.
class HoldQueue {
 public:
  HoldQueue(const ShakeSettings& settings, tracing::TraceState& state, SerialRunner& runner);

  /// Returns whether it has taken the operation. If not, it has run all that comes before it.
  bool hold(const Event& event, const tracing::OperationPointer& operation,
            const tracing::Schedule::Execute& execute);

  /// Any other call.
  CUresult forward(const Event& event, const Run& next);

 private:
  using Clock = std::chrono::steady_clock;

  /// An operation, or the record of an event.
  struct Held {
    StreamPosition position;
    tracing::OperationPointer operation{};
    tracing::Schedule::Execute execute{};
    DeferredCall call{};
    bool has_dynamic_shared_memory = false;
    CUevent event = nullptr;  ///< Null once it has been destroyed, or recorded again.
    Clock::time_point since = Clock::now();
  };

  using Filter = std::function<bool(const Held&)>;

  // All of these need the lock.
  [[nodiscard]] Filter before(CUstream stream) const;
  [[nodiscard]] bool is_chosen(const Event& event, const tracing::Operation& operation) const;
  [[nodiscard]] bool is_held(const StreamPosition& position) const;
  void add(Held held);
  void release(const Filter& is_needed, bool was_polled = false);
  void release_all(bool was_polled = false);
  bool run(const Held& held);
  void log_overtakings(const tracing::Operation& operation);
  bool takes_event_call(const Event& event);
  void release_for(const Event& event);
  void tick();

  const ShakeSettings* settings_;
  tracing::TraceState* state_;
  SerialRunner* runner_;
  ShakeCounters* counters_;
  std::set<std::uint64_t> held_sites_;
  std::set<std::uint64_t> expired_sites_;
  std::once_flag has_timer_;
  std::mutex mutex_;
  std::list<Held> held_;
  HostWatch watch_;
  std::set<UnorderedPair> logged_;
};

}  // namespace cufault::shim::shaking
