#pragma once

#include <filesystem>
#include <functional>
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

  /// Calls `run`, and has the kernel deny any write of its child processes that bypasses the
  /// library. That takes Landlock of Linux 6.2; without it, `run` is simply called.
  void confine(const std::function<void()>& run) const;

  /// What the library refused to do, because it would have bypassed the overlay.
  [[nodiscard]] std::optional<std::string> denied_call() const;

  /// The run's copy of each regular file that it has changed, by the file's real path.
  [[nodiscard]] std::map<std::filesystem::path, std::filesystem::path> written_files() const;

  /// Makes the run's changes to the real files, and returns notes for the user. What someone else
  /// has changed since the run began is not overwritten. Throws std::filesystem::filesystem_error.
  [[nodiscard]] std::vector<std::string> commit() const;

 private:
  std::string folder_;
  std::filesystem::file_time_type started_;
};

/// Why the library would not work in that program, if so.
std::optional<std::string> why_overlay_fails(const std::filesystem::path& program);

}  // namespace cufault
