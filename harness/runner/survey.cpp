#include "survey.hpp"

#include <algorithm>

#include <cufault/system/host.hpp>

#include "device.hpp"

namespace cufault {

Machine this_machine() {
  return {.host = host_name(),
          .driver = nvidia_driver_version(),
          .cuda_settings = sort_cuda_settings(own_environment())};
}

OpenSuites open_suites(const std::vector<std::filesystem::path>& programs,
                       const std::optional<std::string>& device, Seconds timeout,
                       const StopFlag& stop) {
  ChildSettings settings{.inherited = own_environment(), .timeout = timeout};
  if (device) {
    settings.visible_devices =
        select_device(*device, suite_at(programs.front()), settings.inherited, stop);
  }
  OpenSuites suites;
  for (const std::filesystem::path& program : programs) {
    suites.push_back({program, SuiteClient(suite_at(program), settings, stop)});
  }
  return suites;
}

const SuiteClient& suite_named(const OpenSuites& suites, const std::string& name) {
  return std::ranges::find(suites, name, [](const auto& each) { return each.client.name(); })
      ->client;
}

GpuStatus survey(const OpenSuites& suites, Machine& machine) {
  GpuStatus worst;
  for (const auto& [program, client] : suites) {
    const GpuStatus gpu = client.examine_gpu(RequestKind::health);
    if (machine.suites.empty() || gpu.state > worst.state) {
      worst = gpu;
    }
    machine.suites.push_back(
        {.name = client.name(), .path = program, .runtime_version = gpu.facts.runtime_version});
  }
  return worst;
}

}  // namespace cufault
