#pragma once

#include <string>
#include <vector>

#include <cufault/execute/suite_client.hpp>
#include <cufault/model/conclusion.hpp>

namespace cufault::detail {

/// The command line of a suite that is run by itself.
struct StandaloneOptions {
  enum class Action { run, help, list, ctest_list, ctest, ctest_summary };

  Action action = Action::run;
  std::vector<std::string> globs{};  ///< For `ctest`, one exact name.
  std::string ctest_log{};           ///< Where the tests of one CTest run note their results.
  Detector detector = Detector::plain;
  Risk max_risk = Risk::xid;
  Seconds timeout = default_timeout;
  Policy policy{};
};

/// Throws a CommandError. It does not use CLI11, because a suite links no library but CUDA's.
StandaloneOptions parse_standalone_options(const std::vector<std::string>& arguments);

/// Runs the suite's cases without cufault, for a person or CTest. Returns the exit code.
int run_standalone(const std::vector<std::string>& arguments);

}  // namespace cufault::detail
