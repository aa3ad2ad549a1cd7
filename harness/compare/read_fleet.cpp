#include <algorithm>
#include <set>

#include <cufault/compare/read_record.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/threads.hpp>

#include "find_records.hpp"

namespace cufault {
namespace {

constexpr int max_threads = 8;

/// Keeps one copy of each different list of results.
class ResultPool {
 public:
  using Shared = std::shared_ptr<const StoredResults>;

  Shared share(const Shared& results) {
    const auto stored = unique_.find(results);
    return stored != unique_.end()
               ? *stored
               : *unique_.insert(std::make_shared<StoredResults>(*results)).first;
  }

 private:
  struct ByContents {
    bool operator()(const Shared& left, const Shared& right) const { return *left < *right; }
  };

  std::set<Shared, ByContents> unique_;
};

/// Holds one record, one unread file, or neither.
FleetRecords read_one(const RecordFile& file) {
  try {
    StoredRecord record = read_record(file.path);
    if (file.unfinished && record.complete) {
      record.complete = false;
      record.reason = "It is in a folder named 'unfinished'.";
    }
    return {.records = {std::move(record)}};
  } catch (const NotARecord&) {
    return {};
  } catch (const UnusableFile& error) {
    return {.unread = {{file.path, error.what()}}};
  }
}

}  // namespace

FleetRecords read_fleet(const std::vector<std::string>& paths) {
  constexpr std::size_t batch_size = 128;
  FleetRecords fleet;
  const std::vector<RecordFile> files = find_records(paths, fleet.unread);
  ResultPool pool;
  for (std::size_t start = 0; start < files.size(); start += batch_size) {
    std::vector<FleetRecords> batch(std::min(batch_size, files.size() - start));
    for_each_index(batch.size(), std::min(usable_cores(), max_threads),
                   [&](std::size_t index) { batch[index] = read_one(files[start + index]); });
    // Copied and not moved: left among the parser's short-lived blocks, records would fragment its
    // heap, and each file would take longer than the one before.
    for (const auto& [records, unread] : batch) {
      for (const StoredRecord& record : records) {
        fleet.records.emplace_back(record).results = pool.share(record.results);
      }
      fleet.unread.insert(fleet.unread.end(), unread.begin(), unread.end());
    }
  }
  return fleet;
}

}  // namespace cufault
