#pragma once

#include <string>
#include <vector>

// The files that the paths on a command line stand for.

namespace cufault {

struct InputPath {
  std::string path;
  bool is_named = false;  ///< On the command line. Only such a path may be a pipe or a device.
};

struct SkippedFile {
  std::string path;
  std::string reason;
};

struct Inputs {
  std::vector<InputPath> files{};
  std::vector<SkippedFile> unread{};
};

/// Every file at or under the paths, once: the named ones first, and then the folders' by name.
/// Links are followed.
Inputs find_inputs(const std::vector<std::string>& paths);

}  // namespace cufault
