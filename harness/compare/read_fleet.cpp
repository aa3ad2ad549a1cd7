#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include <cufault/base/text.hpp>
#include <cufault/compare/read_record.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/threads.hpp>
#include <cufault/unpack/unpack.hpp>

#include "results_pool.hpp"

namespace cufault {
namespace {

namespace fs = std::filesystem;

constexpr int max_folder_depth = 16;
constexpr int max_threads = 8;

/// Also "run.json.bak" and archives: what cannot be read is reported, since it may hide a failure.
bool is_named_like_a_record(const fs::path& file) {
  static const RE2 pattern(R"((?i)\.(json|tar|tgz|zip)(\.|$))", RE2::Latin1);
  return RE2::PartialMatch(file.filename().string(), pattern);
}

bool starts_like_a_record(const fs::path& path) try {
  static const RE2 pattern(R"re((?s)^\{.*"cufault-(run|bench|trace)")re", RE2::Latin1);
  InputFile file(fs::absolute(path));
  return RE2::PartialMatch(std::string(decompressed(file).peek(64)), pattern);
} catch (const std::runtime_error&) {
  return false;
}

struct RecordFile {
  std::string path;
  bool unfinished = false;  ///< In a subfolder `unfinished`, where the cluster scripts work.
};

/// Collects the files that may hold a record, each once, and the places that it cannot search.
struct RecordFinder {
  std::vector<RecordFile> files;
  std::vector<UnreadRecord> unread;
  std::set<fs::path> seen;

  void add_file(const fs::path& path, bool unfinished) {
    if (std::error_code absent; seen.insert(fs::absolute(path, absent).lexically_normal()).second) {
      files.push_back({path, unfinished});
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): max_folder_depth bounds it.
  void add_folder(const fs::path& folder, int depth, bool unfinished) {
    if (depth > max_folder_depth) {
      report(folder, concat("it is deeper than the limit of ", max_folder_depth, " folders"));
      return;
    }
    for (const fs::path& entry : entries_of(folder)) {
      const std::string name = entry.filename();
      std::error_code unreachable;
      const fs::file_status status = fs::status(entry, unreachable);
      // Such as .git, a file server's .snapshot, or the twin that macOS adds to a copied file.
      if (name.starts_with(is_directory(status) ? "." : "._")) {
        continue;
      }
      if (is_directory(status)) {
        add_folder(entry, depth + 1, unfinished || name == "unfinished");
      } else if (unreachable && fs::is_symlink(entry, unreachable)) {
        report(entry, "it is a broken link");  // Perhaps to a rack's share that is not mounted.
      } else if (is_other(status) && is_named_like_a_record(entry)) {
        report(entry, "it is not a regular file");  // Reading a pipe could block forever.
      } else if (is_named_like_a_record(entry) ||
                 (is_regular_file(status) && starts_like_a_record(entry))) {
        add_file(entry, unfinished);
      }
    }
  }

  /// Sorted, and empty for a folder that a link has already led to.
  std::set<fs::path> entries_of(const fs::path& folder) {
    try {
      if (seen.insert(fs::canonical(folder)).second) {
        return {fs::directory_iterator(folder), fs::directory_iterator()};
      }
    } catch (const fs::filesystem_error& error) {
      report(folder, error.code().message());
    }
    return {};
  }

  void report(const fs::path& path, const std::string& cause) {
    unread.push_back({path, UnusableFile(path, cause).what()});
  }
};

/// Holds one record, one unread file, or neither.
FleetRecords read_one(const RecordFile& file, ResultsPool& pool) {
  try {
    StoredRecord record = read_record(file.path);
    record.results = pool.share(*record.results);
    if (std::error_code absent; fs::is_regular_file(file.path, absent)) {
      record.trace.reset();  // Only those that differ are needed, and can be read again.
    }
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
  RecordFinder finder;
  for (const std::string& path : paths) {
    if (std::error_code absent; fs::is_directory(path, absent)) {
      finder.add_folder(path, 0, /*unfinished=*/false);
    } else {
      finder.add_file(path, /*unfinished=*/false);
    }
  }
  FleetRecords fleet{.unread = finder.unread};
  ResultsPool pool;
  constexpr std::size_t batch_size = 128;
  for (std::size_t start = 0; start < finder.files.size(); start += batch_size) {
    std::vector<FleetRecords> batch(std::min(batch_size, finder.files.size() - start));
    for_each_index(batch.size(), std::min(usable_cores(), max_threads),
                   [&](std::size_t at) { batch[at] = read_one(finder.files[start + at], pool); });
    // Copied and not moved: left among the parser's short-lived blocks, records would fragment its
    // heap, and each file would take longer than the one before.
    for (const auto& [records, unread] : batch) {
      fleet.records.insert(fleet.records.end(), records.begin(), records.end());
      fleet.unread.insert(fleet.unread.end(), unread.begin(), unread.end());
    }
  }
  return fleet;
}

}  // namespace cufault
