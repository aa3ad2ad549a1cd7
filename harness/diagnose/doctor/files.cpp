#include "files.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <system_error>

#include <cufault/base/text.hpp>
#include <cufault/system/host.hpp>

namespace cufault::doctor {

namespace fs = std::filesystem;

std::vector<fs::path> entries_of(const fs::path& folder, const char* pattern) {
  const RE2 name(concat("(?s)", pattern), RE2::Latin1);
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator each(folder, error); !error && each != fs::directory_iterator();
       each.increment(error)) {
    if (RE2::FullMatch(each->path().filename().string(), name)) {
      entries.push_back(each->path());
    }
  }
  std::ranges::sort(entries);
  return entries;
}

std::string program_file(const fs::path& path) {
  std::error_code unreadable;
  return is_program(path) ? fs::canonical(path, unreadable).string() : "";
}

}  // namespace cufault::doctor
