#include "options.hpp"

#include <algorithm>
#include <iomanip>
#include <stdexcept>

#include <cufault/base/text.hpp>
#include <cufault/system/descriptor.hpp>

namespace cufault::recovery {

void require_between(std::string_view option, double value, double min, double max) {
  if (const bool fits = min <= value && value <= max; !fits) {  // NaN does not fit.
    throw std::invalid_argument(concat(std::setprecision(12), "cufault::recovery: ", option, " is ",
                                       value, ", and must be from ", min, " to ", max));
  }
}

void require_duration(std::string_view option, Seconds value, Seconds min) {
  require_between(concat(option, ", in seconds,"), value.count(), min.count(),
                  Seconds(std::chrono::days(1)).count());
}

namespace fs = std::filesystem;

fs::path writable_folder(const fs::path& folder) {
  fs::create_directories(folder);
  or_throw(access(folder.c_str(), W_OK | X_OK), "cannot write to '" + folder.string() + "'");
  return fs::absolute(folder);
}

std::size_t count_entries(const fs::path& folder, std::string_view prefix) {
  return static_cast<std::size_t>(std::ranges::count_if(
      fs::directory_iterator(folder),
      [&](const auto& entry) { return entry.path().filename().string().starts_with(prefix); }));
}

}  // namespace cufault::recovery
