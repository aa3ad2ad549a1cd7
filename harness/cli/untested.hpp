#pragma once

#include <filesystem>
#include <string>

// A run that tested nothing does not replace a record that has results. It writes its own record
// beside that one, where `diff`, `fleet` and `report` look for it until a later run removes it.

namespace cufault::cli {

inline constexpr const char* untested_suffix = ".untested";

/// "run.json" gives "run.untested.json". A link gives a path beside the file that it points to.
inline std::filesystem::path untested_path(std::filesystem::path record) {
  if (std::error_code absent; is_symlink(record, absent)) {
    record = weakly_canonical(record, absent);
  }
  return record.replace_extension(untested_suffix + record.extension().string());
}

inline bool is_untested_path(const std::filesystem::path& path) {
  return path.stem().extension() == untested_suffix;
}

/// What the latest run that was told to write `record` has left.
inline std::string latest_record(const std::string& record) {
  std::error_code absent;
  const std::filesystem::path untested = untested_path(record);
  return is_regular_file(untested, absent) ? untested.string() : record;
}

}  // namespace cufault::cli
