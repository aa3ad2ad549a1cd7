#pragma once

#include <functional>

#include <cufault/recovery/monitor.hpp>
#include <cufault/recovery/supervisor.hpp>

namespace cufault::recovery {

/// What a worker process does. It fails by throwing: an Error has its code's class, std::bad_alloc
/// is transient, and anything else is the caller's mistake.
struct Worker {
  Handler answer{};
  /// Does some real work, and throws if the result is wrong. It runs before the worker counts as
  /// ready, which also loads its kernels, and before the breaker closes. The default fills a small
  /// buffer and reads it back.
  std::function<void()> probe{};
};

/// Whether a Supervisor started this process.
bool is_worker();

/// For a worker's main(): calls `start`, serves until the supervisor is done with this process, and
/// returns the exit status. The monitor's events go to the supervisor's Reporter. The device is
/// synchronised after each batch, so that a fault is never attributed to the next batch.
int serve(const std::function<Worker(Monitor&)>& start, const MonitorOptions& options = {});

}  // namespace cufault::recovery
