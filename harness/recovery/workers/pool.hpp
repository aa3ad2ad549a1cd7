#pragma once

#include <deque>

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
  void dismiss_spent() override;
  void outwait_spent(Seconds patience) override;
  [[nodiscard]] Instant now() const override;
  void pause(Seconds duration) override;

  bool wait_until_ready(Seconds patience);
  bool has_ready_worker();

 private:
  /// The one that has been ready longest, which stays so until it is spent. Null if none is ready.
  Slot* active();

  Board board_;
  std::deque<Slot> slots_;
};

}  // namespace cufault::recovery
