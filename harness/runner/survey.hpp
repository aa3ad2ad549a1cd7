#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <cufault/execute/suite_client.hpp>
#include <cufault/record/machine.hpp>

// How a run of cases and a run of benchmarks both begin.

namespace cufault {

/// Without its suites, which survey() adds.
Machine this_machine();

struct OpenSuite {
  std::filesystem::path program;
  SuiteClient client;
};

using OpenSuites = std::vector<OpenSuite>;

/// Clients whose children see only `device`. Throws a Refusal if there is no such GPU.
OpenSuites open_suites(const std::vector<std::filesystem::path>& programs,
                       const std::optional<std::string>& device, Seconds timeout,
                       const StopFlag& stop);

const SuiteClient& suite_named(const OpenSuites& suites, const std::string& name);

/// The worst that any suite sees of the GPU. Each looks for itself, since each has its own runtime,
/// which the driver may refuse.
GpuStatus survey(const OpenSuites& suites, Machine& machine);

}  // namespace cufault
