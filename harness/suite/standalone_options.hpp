#pragma once

#include <optional>
#include <string>
#include <string_view>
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

/// Throws a CommandError. It is written out here because a suite links no library but CUDA's.
StandaloneOptions parse_standalone_options(const std::vector<std::string>& arguments);

std::string standalone_help(const std::string& program);

}  // namespace cufault::detail
