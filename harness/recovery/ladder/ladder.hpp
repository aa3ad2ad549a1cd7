#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/recovery/supervisor.hpp>

#include "ladder/workers.hpp"

namespace cufault::recovery {

/// Remembers, by hash, the recent batches that ended workers and got no result from the GPU.
class FailedBatches {
 public:
  static constexpr std::size_t capacity = 1024;
  /// After this a batch is given another chance, since the verdict on it may have been wrong.
  static constexpr Seconds retention{3600};

  struct Record {
    int lost_workers = 0;
    std::uint64_t batch = 0;  ///< The batch's number at that time.
  };

  /// Returns an empty record for an unknown batch.
  Record find(std::string_view batch, Instant now) {
    while (!entries_.empty() && now - entries_.front().time > retention) {
      entries_.pop_front();
    }
    if (entries_.empty()) {
      return {};  // Saves hashing the batch.
    }
    const auto found =
        std::ranges::find(entries_, std::hash<std::string_view>{}(batch), &Entry::digest);
    return found == entries_.end() ? Record{} : found->record;
  }

  /// Replaces the batch's record. A record with no lost workers clears it.
  void note(std::string_view batch, Record record, Instant now) {
    const std::size_t digest = std::hash<std::string_view>{}(batch);
    std::erase_if(entries_, [&](const Entry& entry) { return entry.digest == digest; });
    if (record.lost_workers > 0) {
      entries_.push_back({digest, record, now});
    }
    if (entries_.size() > capacity) {
      entries_.pop_front();
    }
  }

 private:
  struct Entry {
    std::size_t digest = 0;
    Record record{};
    Instant time{};
  };

  std::deque<Entry> entries_;  ///< Oldest first.
};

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
  bool admits_work();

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
