#include <cufault/base/text.hpp>
#include <cufault/record/machine.hpp>
#include <cufault/record/version.hpp>

namespace cufault {
namespace {

std::string describe_gpu(const Machine& machine, const GpuStatus& gpu) {
  if (gpu.state == GpuState::absent) {
    return "no GPU: " + gpu.reason;
  }
  if (gpu.state == GpuState::unhealthy) {
    return "the driver or the GPU is unhealthy";
  }
  const auto driver = machine.driver_dir ? libcuda_version(gpu.facts.libcuda) : machine.driver;
  const int runtime = gpu.facts.runtime_version;  // Not known of a user's program.
  return concat(gpu.facts.name, " (", capability_text(gpu.facts.capability), "), driver ",
                driver.value_or("unknown"), " (CUDA ", cuda_version_text(gpu.facts.driver_version),
                ")", runtime == 0 ? "" : ", runtime " + cuda_version_text(runtime));
}

}  // namespace

std::string machine_lines(const Machine& machine, const GpuStatus& gpu) {
  std::string text =
      one_line(concat("cufault ", version(), ": ", describe_gpu(machine, gpu))) + '\n';
  if (machine.driver_dir) {
    text += one_line(concat("note: the user-mode driver is taken from ", *machine.driver_dir,
                            "; the kernel module (",
                            machine.kernel_module.value_or(machine.driver.value_or("unknown")),
                            ") is not under test")) +
            '\n';
  }
  return text;
}

}  // namespace cufault
