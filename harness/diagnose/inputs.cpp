#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <cufault/diagnose/inputs.hpp>

namespace cufault {
namespace {

namespace fs = std::filesystem;

class Walk {
 public:
  void visit(const std::string& path, bool is_named) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      const bool is_dangling_link = errno == ENOENT || errno == ELOOP || errno == ENOTDIR;
      if (is_named || !is_dangling_link) {
        inputs_.unread.push_back({path, std::generic_category().message(errno)});
      }
    } else if (!seen_.emplace(status.st_dev, status.st_ino).second) {
      return;
    } else if (S_ISDIR(status.st_mode)) {
      list(path);
    } else if (is_named || S_ISREG(status.st_mode)) {
      inputs_.files.push_back({path, is_named});
    }
  }

  /// Links are visited last, so that a file is reported under its own name.
  Inputs finish() && {
    while (!entries_.empty() || !links_.empty()) {
      std::set<std::string>& waiting = entries_.empty() ? links_ : entries_;
      visit(waiting.extract(waiting.begin()).value(), /*is_named=*/false);
    }
    return std::move(inputs_);
  }

 private:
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

Inputs find_inputs(const std::vector<std::string>& paths) {
  Walk walk;
  for (const std::string& path : paths) {
    walk.visit(path, /*is_named=*/true);
  }
  return std::move(walk).finish();
}

}  // namespace cufault
