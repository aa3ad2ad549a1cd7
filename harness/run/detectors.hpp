#pragma once

#include <cufault/execute/run_case.hpp>
#include <cufault/machine/survey.hpp>
#include <cufault/run/run_record.hpp>

namespace cufault {

// The detectors that need a tool. Each sets how cases are started, or why they cannot be.

/// A process runs with a guard page after each allocation, and if that shows nothing, again with
/// the guard page before.
void set_up_fence(CaseOptions& options);

/// A process runs plainly, and if that reports nothing, again under shake's perturbations.
void set_up_shake(CaseOptions& options);

/// Notes compute-sanitizer's version in the record, and halts the run there if the tool is broken.
/// Throws a CommandError if CUFAULT_COMPUTE_SANITIZER names no program.
void set_up_sanitizer(CaseOptions& options, const OpenSuites& suites, const StopFlag& stop,
                      RunRecord& record);

}  // namespace cufault
