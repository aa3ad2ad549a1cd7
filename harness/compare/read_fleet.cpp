#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include <cufault/compare/read_record.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/threads.hpp>

namespace cufault {
namespace {

namespace fs = std::filesystem;

constexpr int max_threads = 8;

std::vector<fs::path> records_in(const fs::path& folder, std::vector<UnreadRecord>& unread) {
  std::vector<fs::path> paths;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      std::error_code dangling;
      // Reading a pipe could wait for ever, and a copy from macOS has a hidden twin of each file.
      if (entry.path().extension() == ".json" && !entry.is_other(dangling) &&
          !entry.path().filename().string().starts_with('.')) {
        paths.push_back(entry.path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    unread.push_back({folder, UnusableFile(folder, error.code().message()).what()});
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> list_files(const std::vector<std::string>& paths,
                                    std::vector<UnreadRecord>& unread) {
  std::vector<std::string> files;
  std::set<fs::path> seen;
  std::error_code absent;
  for (const std::string& path : paths) {
    const bool is_folder = fs::is_directory(path, absent);
    for (const fs::path& file :
         is_folder ? records_in(path, unread) : std::vector{fs::path(path)}) {
      if (seen.insert(fs::absolute(file, absent).lexically_normal()).second) {
        files.push_back(file);
      }
    }
  }
  return files;
}

/// Keeps one copy of each different list of results.
class ResultPool {
 public:
  using Shared = std::shared_ptr<const StoredResults>;

  Shared share(const Shared& results) {
    const auto kept = kept_.find(results);
    return kept != kept_.end() ? *kept
                               : *kept_.insert(std::make_shared<StoredResults>(*results)).first;
  }

 private:
  struct ByContents {
    bool operator()(const Shared& left, const Shared& right) const { return *left < *right; }
  };

  std::set<Shared, ByContents> kept_;
};

struct Reading {
  std::optional<StoredRecord> record{};
  std::optional<UnreadRecord> failure{};
};

Reading read_one(const std::string& path) {
  try {
    return {.record = read_record(path)};
  } catch (const NotARecord&) {
    return {};
  } catch (const UnusableFile& error) {
    return {.failure = UnreadRecord{path, error.what()}};
  }
}

std::vector<Reading> read_on_threads(std::span<const std::string> files) {
  std::vector<Reading> readings(files.size());
  for_each_index(files.size(), std::min(usable_cores(), max_threads),
                 [&](std::size_t index) { readings[index] = read_one(files[index]); });
  return readings;
}

}  // namespace

FleetRecords read_fleet(const std::vector<std::string>& paths) {
  constexpr std::size_t batch = 128;
  FleetRecords fleet;
  const std::vector<std::string> files = list_files(paths, fleet.unread);
  ResultPool pool;
  for (std::size_t start = 0; start < files.size(); start += batch) {
    const auto part = std::span(files).subspan(start, std::min(batch, files.size() - start));
    // Copied and not moved: kept among the parser's short-lived blocks, records would break up its
    // heap, and each file would take longer than the one before.
    for (const auto& [record, failure] : read_on_threads(part)) {
      if (record) {
        fleet.records.push_back(*record);
        fleet.records.back().results = pool.share(record->results);
      } else if (failure) {
        fleet.unread.push_back(*failure);
      }
    }
  }
  return fleet;
}

}  // namespace cufault
