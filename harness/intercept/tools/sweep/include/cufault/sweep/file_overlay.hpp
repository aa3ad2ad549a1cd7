#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <cufault/model/case_info.hpp>

namespace cufault {

/// One run's copy-on-write view of the file system. The run sees the real files, and what it
/// changes goes into its own folder. overlay/ has the library that does this in its processes.
class FileOverlay {
 public:
  explicit FileOverlay(const std::filesystem::path& run_folder);

  /// That environment, with the library preloaded.
  [[nodiscard]] Variables preloaded_in(Variables environment) const;

  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// What the run was not allowed to do, because it would have bypassed the overlay.
  [[nodiscard]] std::optional<std::string> denied_call() const;

  /// The run's copy of each regular file that it has changed, by the file's real path.
  [[nodiscard]] std::map<std::filesystem::path, std::filesystem::path> written_files() const;

  /// Makes the run's changes to the real files: see commit_overlay().
  [[nodiscard]] std::vector<std::string> commit() const;

 private:
  std::string folder_;
  std::chrono::system_clock::time_point started_;
};

/// Why the library would not work in that program, if so.
std::optional<std::string> why_overlay_fails(const std::filesystem::path& program);

}  // namespace cufault
