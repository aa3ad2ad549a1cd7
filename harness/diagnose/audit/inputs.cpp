#include <sys/stat.h>

#include <filesystem>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit.hpp>

#include "interrupt.hpp"

namespace cufault::audit {
namespace {

namespace fs = std::filesystem;

class Walk {
 public:
  void take_named(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      inputs_.unread.push_back({path, std::generic_category().message(errno)});
    } else if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
      inputs_.unread.push_back({path, "it is neither a file nor a folder"});
    } else {
      take({.path = path, .is_named = true}, status);
    }
  }

  /// Links wait until the folders are done, so that a file is reported under its own name.
  Inputs finish(const StopFlag& stop) && {
    while (!entries_.empty() || !links_.empty()) {
      refuse_if_interrupted(stop);
      std::set<std::string>& waiting = entries_.empty() ? links_ : entries_;
      take_found(waiting.extract(waiting.begin()).value());
    }
    return std::move(inputs_);
  }

 private:
  void take_found(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) {
      take({.path = path}, status);
    } else if (errno != ENOENT && errno != ELOOP && errno != ENOTDIR) {  // A link to nothing.
      inputs_.unread.push_back({path, std::generic_category().message(errno)});
    }
  }

  void take(const InputPath& input, const struct stat& status) {
    if (!seen_.emplace(status.st_dev, status.st_ino).second) {
      return;
    }
    if (S_ISDIR(status.st_mode)) {
      list(input.path);
    } else if (S_ISREG(status.st_mode) && (input.is_named || status.st_size > 0)) {
      inputs_.files.push_back(input);
    }
  }

  void list(const std::string& folder) {
    try {
      for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        (entry.is_symlink() ? links_ : entries_).insert(entry.path());
      }
    } catch (const fs::filesystem_error& error) {
      inputs_.unread.push_back({folder, error.code().message()});
    }
  }

  Inputs inputs_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::set<std::string> entries_;
  std::set<std::string> links_;
};

}  // namespace

Inputs find_inputs(const std::vector<std::string>& paths, const StopFlag& stop) {
  Walk walk;
  for (const std::string& path : paths) {
    walk.take_named(path);
  }
  Inputs inputs = std::move(walk).finish(stop);
  if (paths.size() == 1 && !inputs.unread.empty() && inputs.unread.front().path == paths.front()) {
    throw CommandError(exit_code::usage,
                       concat("cannot read '", paths.front(), "': ", inputs.unread.front().reason));
  }
  return inputs;
}

}  // namespace cufault::audit
