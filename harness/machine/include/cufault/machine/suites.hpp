#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <cufault/machine/target.hpp>
#include <cufault/model/case_info.hpp>
#include <cufault/system/stop_flag.hpp>

namespace cufault {

/// A case, and the suite that has it.
struct ListedCase {
  std::string suite;
  CaseInfo info;
};

/// The programs that `--suite` values stand for: paths, or names of suites installed with cufault.
/// With no value, it is `default_suite`. Throws a CommandError.
std::vector<std::filesystem::path> locate_suites(const std::vector<std::string>& values,
                                                 const std::string& default_suite = "catalogue");

/// The cases that the globs select, suite by suite and by name. Throws a CommandError if one of the
/// programs is no suite or one of the globs matches nothing.
std::vector<ListedCase> find_cases(const std::vector<std::filesystem::path>& suites,
                                   const std::vector<std::string>& globs, const StopFlag& stop,
                                   const Target& target = {});

}  // namespace cufault
