#include <algorithm>

#include <cufault/base/text.hpp>

#include "gather.hpp"

namespace cufault::doctor {
namespace {

namespace fs = std::filesystem;

constexpr const char* search_variable = "LD_LIBRARY_PATH";
constexpr const char* preload_variable = "LD_PRELOAD";
constexpr const char* library = "libcuda.so.1";

/// The entries of one of the loader's lists. An empty folder is the current one.
std::vector<std::string> entries_in(const Setting& setting, const std::string& variable) {
  std::string list = setting.variable(variable);
  std::ranges::replace(list, variable == preload_variable ? ' ' : ';', ':');
  return list.empty() ? std::vector<std::string>{} : split(list + ':', ':');
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

/// Takes the entries that lead to `bad` out of a list, and returns whether there were any.
bool leave_out(const std::string& bad, const std::string& variable, Setting& setting,
               Detour& detour) {
  const std::size_t before = detour.left_out.size();
  std::vector<std::string> kept;
  for (const std::string& entry : entries_in(setting, variable)) {
    const fs::path file =
        variable == preload_variable ? fs::path(entry) : fs::path(entry) / library;
    (is_same_file(file, bad) ? detour.left_out : kept).push_back(entry);
  }
  if (detour.left_out.size() == before) {
    return false;
  }
  setting.environment[variable] = detour.changed[variable] = join(kept, ":");
  return true;
}

bool may_be_the_library(const DriverView& driver) {
  return driver.state == DriverState::stub || driver.state == DriverState::unloadable ||
         driver.state == DriverState::failed;
}

/// Tries what lies behind each bad library, so that the remedy is one that was seen to work.
std::optional<Detour> find_detour(const DriverView& driver, Setting setting) {
  Detour detour{.driver = driver};
  while (may_be_the_library(detour.driver)) {
    const std::string bad = detour.driver.found_as;
    if (!leave_out(bad, preload_variable, setting, detour) &&
        !leave_out(bad, search_variable, setting, detour)) {
      break;
    }
    detour.driver = ask_driver(setting.environment, setting.timeout, *setting.stop);
  }
  return detour.left_out.empty() ? std::nullopt : std::optional(detour);
}

/// Some programs open the library by the name that is meant for the linker.
std::string find_bare_stub(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    if (const fs::path file = fs::path(folder) / "libcuda.so"; is_there(file)) {
      return file.parent_path().filename() == "stubs" ? file.string() : "";
    }
  }
  return "";
}

}  // namespace

LoaderFacts gather_loader(const DriverView& driver, const Setting& setting) {
  const std::vector<std::string> folders = entries_in(setting, search_variable);
  LoaderFacts loader{.detour = find_detour(driver, setting), .bare_stub = find_bare_stub(folders)};
  for (const std::string& folder : folders) {
    const std::string file = fs::path(folder) / library;
    if (is_there(file) && !is_same_file(file, driver.found_as) &&
        std::ranges::count(loader.passed_over, file) == 0) {
      loader.passed_over.push_back(file);
    }
  }
  return loader;
}

}  // namespace cufault::doctor
