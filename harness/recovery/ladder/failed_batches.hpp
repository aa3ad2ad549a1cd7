#pragma once

#include <cstddef>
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
  static constexpr Seconds retention{3600};

  struct Record {
    int lost_workers = 0;
    std::uint64_t batch = 0;  ///< The batch's number at that time.
  };

  /// Returns an empty record for an unknown batch.
  Record find(std::string_view batch, Instant now);

  /// Replaces the batch's record. A record with no lost workers clears it.
  void note(std::string_view batch, Record record, Instant now);

 private:
  struct Entry {
    std::size_t digest = 0;
    Record record{};
    Instant time{};
  };

  std::deque<Entry> entries_;  ///< Oldest first.
};

}  // namespace cufault::recovery
