#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <cufault/diagnose/doctor_facts.hpp>

#include "../probe/client.hpp"

namespace cufault::doctor {

/// What every child process is started with.
struct ChildOptions {
  Variables environment;
  Seconds timeout;
  const StopFlag* stop;

  [[nodiscard]] probe::Reply ask_probe(const std::string& question) const {
    return probe::ask(question, environment, timeout, *stop);
  }

  /// Empty if the variable is not set.
  [[nodiscard]] std::string variable(const std::string& name) const {
    const auto found = environment.find(name);
    return found == environment.end() ? "" : found->second;
  }
};

LoaderFacts gather_loader(const DriverView& driver, const ChildOptions& options);
std::vector<Nvcc> gather_nvccs(const ChildOptions& options);
std::vector<Runtime> gather_python_runtimes(const ChildOptions& options);
CmakeCache gather_cache(const std::filesystem::path& folder);

/// A folder's entries, sorted. Empty if the folder cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

/// A program's path with links resolved. Empty if the path is not a program.
std::string program_file(const std::filesystem::path& path);

}  // namespace cufault::doctor
