#pragma once

#include <chrono>
#include <deque>
#include <thread>

#include <cufault/recovery/supervisor.hpp>

#include "ladder/workers.hpp"
#include "workers/slot.hpp"

namespace cufault::recovery {

/// The worker and its standbys. One thread at a time may use it as Workers.
class Pool final : public Workers {
 public:
  /// Throws std::invalid_argument.
  Pool(Reporter& reporter, const WorkerOptions& options);

  Pool(const Pool&) = delete;
  Pool(Pool&&) = delete;
  Pool& operator=(const Pool&) = delete;
  Pool& operator=(Pool&&) = delete;

  ~Pool() override;

  Attempt attempt(const Request& request) override;

  void replace() override;

  void dismiss_retired() override;

  void wait_for_retired(Seconds timeout) override;

  bool wait_until_ready(Seconds timeout);

  bool has_ready_worker();

  [[nodiscard]] Instant now() const override { return std::chrono::steady_clock::now(); }
  void pause(Seconds duration) override { std::this_thread::sleep_for(duration); }

 private:
  /// The slot whose worker has been ready longest. Null if no worker is ready.
  Slot* active();

  PoolState state_;
  std::deque<Slot> slots_;
};

}  // namespace cufault::recovery
