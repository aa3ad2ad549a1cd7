#include "ctest.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <set>

#include <cufault/base/exit_code.hpp>
#include <cufault/model/result.hpp>

namespace cufault::detail {
namespace {

constexpr int ctest_skip = 77;  // The SKIP_RETURN_CODE in cufault-discover.cmake.

constexpr const char* passed_entry = "passed";
constexpr const char* inconclusive_entry = "inconclusive";

void append_to_log(const std::string& log, const char* entry) {
  if (!log.empty() && !(std::ofstream(log, std::ios::app) << entry << '\n' << std::flush)) {
    throw CommandError(exit_code::unhealthy, "cannot write " + log);
  }
}

}  // namespace

int finish_ctest_case(const RunOutcome& outcome, const Policy& policy, int exit_code,
                      const std::string& log) {
  const bool judged = exit_code == exit_code::ok || exit_code == exit_code::nothing_tested;
  if (!judged || outcome.results.size() != 1) {
    return exit_code;
  }
  const Result& result = outcome.results.front();
  const bool has_gpu = outcome.gpu.state == GpuState::ready;
  if (result.verdict.kind == Verdict::pass) {
    // Without a GPU, only a case whose control needs none either has run in full.
    if (exit_code != exit_code::ok && result.info.needs.gpu != GpuUse::never) {
      return exit_code;
    }
    append_to_log(log, passed_entry);
    return exit_code::ok;
  }
  if (!has_gpu && !policy.allow_no_gpu) {
    return exit_code;
  }
  if (has_gpu || !result.attempts.empty()) {
    append_to_log(log, inconclusive_entry);
  }
  return ctest_skip;
}

int summarise_ctest_run(const std::string& log) {
  std::ifstream file(log);
  const std::set<std::string> entries(std::istream_iterator<std::string>(file), {});
  if (entries.contains(passed_entry)) {
    std::filesystem::remove(log);  // A failure keeps it, so that `ctest --repeat` fails again.
    return exit_code::ok;
  }
  if (entries.contains(inconclusive_entry)) {
    std::cout << "Nothing passed: the cases were skipped or unconfirmed.\n";
    return exit_code::nothing_tested;
  }
  return ctest_skip;
}

}  // namespace cufault::detail
