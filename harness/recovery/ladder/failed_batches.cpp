#include "ladder/failed_batches.hpp"

#include <algorithm>
#include <functional>

namespace cufault::recovery {

FailedBatches::Record FailedBatches::find(std::string_view batch, Instant now) {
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

void FailedBatches::note(std::string_view batch, Record record, Instant now) {
  const std::size_t digest = std::hash<std::string_view>{}(batch);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.digest == digest; });
  if (record.lost_workers > 0) {
    entries_.push_back({digest, record, now});
  }
  if (entries_.size() > capacity) {
    entries_.pop_front();
  }
}

}  // namespace cufault::recovery
