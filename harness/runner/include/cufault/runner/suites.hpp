#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <cufault/record/run_record.hpp>
#include <cufault/runner/target.hpp>
#include <cufault/system/stop_flag.hpp>

namespace cufault {

/// A suite or a library that comes with cufault. It is found relative to the program, so that an
/// installed tree can be moved.
std::filesystem::path installed_file(const std::string& name);

/// The programs that `--suite` values stand for: paths, or names of suites installed with cufault.
/// No value stands for `usual`. Throws a Refusal.
std::vector<std::filesystem::path> locate_suites(const std::vector<std::string>& values,
                                                 const std::string& usual = "catalogue");

/// The cases that the globs select, suite by suite and by name. Throws a Refusal if one of the
/// programs is no suite or one of the globs matches nothing.
std::vector<ListedCase> find_cases(const std::vector<std::filesystem::path>& suites,
                                   const std::vector<std::string>& globs, const StopFlag& stop,
                                   const Target& target = {});

}  // namespace cufault
