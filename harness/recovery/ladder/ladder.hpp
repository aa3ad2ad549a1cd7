#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/recovery/supervisor.hpp>

#include "ladder/failed_batches.hpp"
#include "ladder/workers.hpp"

namespace cufault::recovery {

/// Throws std::invalid_argument.
void validate(const LadderOptions& options);

/// Decides what to try next for a batch. It is thread-safe.
class Ladder {
 public:
  Ladder(Reporter& reporter, Workers& workers, LadderOptions options);
  Ladder(const Ladder&) = delete;
  Ladder(Ladder&&) = delete;
  Ladder& operator=(const Ladder&) = delete;
  Ladder& operator=(Ladder&&) = delete;
  ~Ladder();

  Answer submit(std::string_view batch);

  /// Whether the breaker is closed, after a probe if one is due.
  bool accepts_work();

 private:
  /// The progress of one batch through the tiers.
  struct BatchState {
    Answer answer{};
    std::optional<Instant> first_failure{};
    Tier highest = Tier::retry;
    int lost_workers = 0;  ///< Includes those lost to earlier copies of the batch.
    bool has_lost_worker = false;
  };

  void try_gpu(std::string_view batch, BatchState& state);
  Attempt attempt_in_workers(const Request& request, BatchState& state);
  Attempt attempt_in_one_worker(const Request& request, BatchState& state);
  Attempt attempt_with_retries(const Request& request, BatchState& state);
  void conclude(Attempt attempt, BatchState& state);
  void try_cpu(std::string_view batch, BatchState& state) const;
  void announce(BatchState& state);

  Attempt probe(Seconds wait_for_worker);
  bool probe_if_due();
  void count(const BatchState& state, bool failed);
  void open_breaker(const std::string& why);
  void publish_breaker_state(bool is_open);

  Reporter* reporter_;
  Workers* workers_;
  LadderOptions options_;
  std::atomic<std::uint64_t> batches_{0};
  std::atomic<bool> is_open_{false};  ///< The breaker's state, for threads without the lock.
  std::mutex gpu_;                    ///< Guards the workers, and all below.
  Breaker breaker_;
  std::string why_open_;
  FailedBatches failed_batches_;
};

}  // namespace cufault::recovery
