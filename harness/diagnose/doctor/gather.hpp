#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <cufault/diagnose/doctor_facts.hpp>
#include <cufault/system/stop_flag.hpp>

#include "../probe/client.hpp"

// The parts of gather().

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

/// A cache may come with a stranger's repository, so nothing that it names is run.
CmakeCache gather_cache(const std::filesystem::path& folder);

}  // namespace cufault::doctor
