#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <cufault/execute/suite_client.hpp>
#include <cufault/machine/target.hpp>
#include <cufault/record/machine.hpp>

// How a run of cases and a run of benchmarks both begin.

namespace cufault {

/// Without its suites and the GPU's modes, which survey() adds.
Machine this_machine(const Target& target);

struct OpenSuite {
  std::filesystem::path program;
  SuiteClient client;
};

using OpenSuites = std::vector<OpenSuite>;

/// Clients whose children see only the target. Throws a CommandError if there is no such GPU.
OpenSuites open_suites(const std::vector<std::filesystem::path>& programs, const Target& target,
                       Seconds timeout, const StopFlag& stop);

const SuiteClient& suite_named(const OpenSuites& suites, const std::string& name);

/// The worst GPU state that any suite reports. Each suite checks, since each has its own runtime,
/// which the driver may refuse. A suite that has not loaded the target's driver counts as
/// unhealthy.
GpuStatus survey(const OpenSuites& suites, const Target& target, Machine& machine);

}  // namespace cufault
