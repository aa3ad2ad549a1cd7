#include <algorithm>

#include <cufault/machine/survey.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/kernel.hpp>
#include <cufault/system/nvml.hpp>

#include "device.hpp"

namespace cufault {

std::string node_name() {
  const std::string given = own_environment()["CUFAULT_NODE"];
  return given.empty() ? host_name() : given;
}

Machine this_machine(const Target& target) {
  Machine machine{.host = node_name(),
                  .driver = nvidia_driver_version(),
                  .driver_dir = target.driver_dir,
                  .device = target.device,
                  .devices = target.devices,
                  .cuda_settings = sort_cuda_settings(own_environment())};
  if (const auto module = loaded_kernel_module()) {
    machine.kernel_module = module->version;
    machine.open_kernel_module = module->open;
  }
  return machine;
}

OpenSuites open_suites(const std::vector<std::filesystem::path>& programs, const Target& target,
                       Seconds timeout, const StopFlag& stop) {
  ChildSettings settings{
      .inherited = own_environment(), .placement = driver_variables(target), .timeout = timeout};
  if (target.device && target.devices) {  // If it is gone, that is for its record to say.
    settings.placement["CUDA_VISIBLE_DEVICES"] =
        visible_device(*target.device, settings.inherited).value_or("");
  } else if (target.device) {
    settings.placement["CUDA_VISIBLE_DEVICES"] =
        select_device(*target.device, suite_at(programs.front()), settings, stop);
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

GpuStatus survey(const OpenSuites& suites, const Target& target, Machine& machine) {
  GpuStatus worst;
  for (const auto& [program, client] : suites) {
    GpuStatus gpu = client.examine_gpu(RequestKind::health);
    const bool answered = gpu.facts != GpuFacts{};
    if (const auto wrong = find_wrong_driver(target, gpu.facts.libcuda); wrong && answered) {
      gpu.state = GpuState::unhealthy;
      gpu.reason = *wrong;
    }
    if (machine.suites.empty() || gpu.state > worst.state) {
      worst = gpu;
    }
    machine.suites.push_back({.name = client.name(),
                              .path = program,
                              .runtime_version = gpu.facts.runtime_version,
                              .compiler = gpu.facts.compiler,
                              .build = gpu.facts.build});
  }
  if (!worst.facts.pci.empty()) {
    const NvmlDevice device(worst.facts.pci);
    machine.mig = device.has_mig_on();
    machine.ecc = device.has_ecc_on();
  }
  return worst;
}

}  // namespace cufault
