#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string_view>

#include "ladder/workers.hpp"

namespace cufault::recovery {

/// Remembers, by hash, the recent batches that ended workers and got no result from the GPU.
class FailedBatches {
 public:
  static constexpr std::size_t capacity = 1024;
  /// After this a batch is given another chance, since the verdict on it may have been wrong.
  static constexpr Seconds kept_for{3600};

  struct Record {
    int lost_workers = 0;
    std::uint64_t batch = 0;  ///< The batch's number at that time.
  };

  /// Returns an empty record for an unknown batch.
  Record find(std::string_view batch, Instant now) {
    while (!entries_.empty() && now - entries_.front().noted > kept_for) {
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
    Instant noted{};
  };

  std::deque<Entry> entries_;  ///< Oldest first.
};

}  // namespace cufault::recovery
