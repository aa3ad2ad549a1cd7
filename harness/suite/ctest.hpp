#pragma once

#include <string>

#include <cufault/model/conclusion.hpp>

// CTest runs each case as a test, and succeeds even if it skips them all. So each test notes its
// result in a log, and a last test fails the run if nothing passed.

namespace cufault::detail {

/// The exit code of the test for one case, given the code that the run would have by itself. What
/// neither passed nor failed is a skip. Appends the result to `log`, unless that is empty.
int finish_ctest_case(const RunOutcome& outcome, const Policy& policy, int exit_code,
                      const std::string& log);

/// The exit code of the last test. It is a skip if each case has failed, which CTest shows anyway,
/// or lacks a GPU where that is allowed.
int summarise_ctest_run(const std::string& log);

}  // namespace cufault::detail
