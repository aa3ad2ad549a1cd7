#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <cufault/system/process.hpp>

namespace cufault {

/// Looks for a process that has a CUDA context and has never called the shim. It reads /proc, so
/// it needs nothing of that process.
class BypassWatch {
 public:
  explicit BypassWatch(const std::filesystem::path& shim_folder);

  /// Examines the descendants of that process, which must be their subreaper. Returns how soon to
  /// look again.
  Seconds look(int ancestor);

  /// The first such process, as "/usr/bin/solver (process 12)".
  [[nodiscard]] const std::optional<std::string>& found() const { return found_; }

 private:
  /// Nothing if a process on the way has just ended.
  [[nodiscard]] std::optional<bool> descends_from(int ancestor, int process) const;
  void examine(int process);

  std::string counters_;  ///< Part of the path of the files that the shim maps at its first call.
  std::map<int, bool> is_descendant_;  ///< Of each process at the last look.
  std::set<std::pair<int, std::string>> reached_;
  bool has_suspect_ = false;  ///< A process had the driver, no shim and no context yet.
  std::optional<std::string> found_;
};

}  // namespace cufault
