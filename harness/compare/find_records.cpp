#include "find_records.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <set>

#include <cufault/base/text.hpp>

#include "gzip.hpp"

namespace cufault {
namespace {

namespace fs = std::filesystem;

constexpr int max_folder_depth = 16;

/// Also "run.json.bak" and archives: what cannot be read is reported, since it may hide a failure.
bool is_named_like_a_record(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char each) { return std::tolower(each); });
  name += '.';
  return std::ranges::any_of(
      std::array{".json.", ".tar.", ".tgz.", ".zip."},
      [&](const char* part) { return name.find(part) != std::string::npos; });
}

bool starts_like_a_record(const fs::path& file) {
  const std::string start = first_bytes(file, 64);
  return start.starts_with('{') && std::ranges::any_of(all_names<Format>(), [&](const auto& name) {
           return start.find(concat('"', name, '"')) != std::string::npos;
         });
}

class RecordFinder {
 public:
  explicit RecordFinder(std::vector<UnreadRecord>& unread) : unread_(&unread) {}

  void add_file(const fs::path& path, bool unfinished) {
    std::error_code absent;
    if (seen_.insert(fs::absolute(path, absent).lexically_normal()).second) {
      files_.push_back({path, unfinished});
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): max_folder_depth bounds it.
  void add_folder(const fs::path& folder, int depth, bool unfinished) {
    if (depth > max_folder_depth) {
      report(folder, concat("it is deeper than the limit of ", max_folder_depth, " folders"));
      return;
    }
    for (const fs::directory_entry& entry : entries_of(folder)) {
      const std::string name = entry.path().filename();
      std::error_code dangling;
      if (entry.is_directory(dangling)) {
        if (!name.starts_with('.')) {  // Such as .git, or a file server's .snapshot.
          add_folder(entry, depth + 1, unfinished || name == "unfinished");
        }
      } else if (!name.starts_with("._")) {  // macOS adds such a twin to each file that it copies.
        add_if_record(entry, unfinished);
      }
    }
  }

  std::vector<RecordFile> finish() && { return std::move(files_); }

 private:
  /// Sorted, and empty for a folder that a link has already led to.
  std::set<fs::directory_entry> entries_of(const fs::path& folder) {
    try {
      if (seen_.insert(fs::canonical(folder)).second) {
        return {fs::directory_iterator(folder), fs::directory_iterator()};
      }
    } catch (const fs::filesystem_error& error) {
      report(folder, error.code().message());
    }
    return {};
  }

  void add_if_record(const fs::directory_entry& entry, bool unfinished) {
    const bool named = is_named_like_a_record(entry.path().filename());
    std::error_code dangling;
    if (entry.is_other(dangling)) {  // Reading a pipe could block forever.
      if (named) {
        report(entry, "it is not a regular file");
      }
    } else if (named || starts_like_a_record(entry)) {
      add_file(entry, unfinished);
    }
  }

  void report(const fs::path& path, const std::string& cause) {
    unread_->push_back({path, UnusableFile(path, cause).what()});
  }

  std::vector<UnreadRecord>* unread_;
  std::set<fs::path> seen_;
  std::vector<RecordFile> files_;
};

}  // namespace

std::vector<RecordFile> find_records(const std::vector<std::string>& paths,
                                     std::vector<UnreadRecord>& unread) {
  RecordFinder finder(unread);
  for (const std::string& path : paths) {
    if (std::error_code absent; fs::is_directory(path, absent)) {
      finder.add_folder(path, 0, /*unfinished=*/false);
    } else {
      finder.add_file(path, /*unfinished=*/false);
    }
  }
  return std::move(finder).finish();
}

}  // namespace cufault
