// Finds out which libcuda the loader picks, and why.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/diagnose/doctor_facts.hpp>

#include "gather.hpp"

namespace cufault::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* search_variable = "LD_LIBRARY_PATH";
constexpr const char* preload_variable = "LD_PRELOAD";
constexpr const char* library = "libcuda.so.1";

/// The entries of LD_LIBRARY_PATH or LD_PRELOAD. An empty entry means the current folder.
std::vector<std::string> entries_in(const ChildOptions& options, const std::string& variable) {
  std::string list = options.variable(variable);
  std::ranges::replace(list, variable == preload_variable ? ' ' : ';', ':');
  return list.empty() ? std::vector<std::string>{} : split(list + ':', ':');
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

/// Takes the entries that lead to `bad` out of a list, and returns whether there were any.
bool remove_entries(const std::string& bad, const std::string& variable, ChildOptions& options,
                    FallbackDriver& fallback) {
  const std::size_t before = fallback.removed_entries.size();
  std::vector<std::string> kept;
  for (const std::string& entry : entries_in(options, variable)) {
    const fs::path file =
        variable == preload_variable ? fs::path(entry) : fs::path(entry) / library;
    (is_same_file(file, bad) ? fallback.removed_entries : kept).push_back(entry);
  }
  if (fallback.removed_entries.size() == before) {
    return false;
  }
  options.environment[variable] = fallback.changed[variable] = join(kept, ":");
  return true;
}

bool may_be_bad_library(const DriverView& driver) {
  return driver.state == DriverState::stub || driver.state == DriverState::unloadable ||
         driver.state == DriverState::failed;
}

/// Retries without each bad library in turn, so that the remedy has been seen to work.
std::optional<FallbackDriver> find_fallback(const DriverView& driver, ChildOptions options) {
  FallbackDriver fallback{.driver = driver};
  while (may_be_bad_library(fallback.driver)) {
    const std::string bad = fallback.driver.found_as;
    if (!remove_entries(bad, preload_variable, options, fallback) &&
        !remove_entries(bad, search_variable, options, fallback)) {
      break;
    }
    fallback.driver = options.ask_probe("driver").driver;
  }
  return fallback.removed_entries.empty() ? std::nullopt : std::optional(fallback);
}

/// Some programs open the library by the name that is meant for the linker.
std::string find_bare_stub(const std::vector<std::string>& folders) {
  for (std::error_code unreadable; const std::string& folder : folders) {
    if (const fs::path file = fs::path(folder) / "libcuda.so"; fs::exists(file, unreadable)) {
      return file.parent_path().filename() == "stubs" ? file.string() : "";
    }
  }
  return "";
}

}  // namespace

LoaderFacts gather_loader(const DriverView& driver, const ChildOptions& options) {
  const std::vector<std::string> folders = entries_in(options, search_variable);
  LoaderFacts loader{.fallback = find_fallback(driver, options),
                     .bare_stub = find_bare_stub(folders)};
  for (std::error_code unreadable; const std::string& folder : folders) {
    const std::string file = fs::path(folder) / library;
    if (fs::exists(file, unreadable) && !is_same_file(file, driver.found_as) &&
        std::ranges::count(loader.shadowed, file) == 0) {
      loader.shadowed.push_back(file);
    }
  }
  return loader;
}

}  // namespace cufault::doctor
