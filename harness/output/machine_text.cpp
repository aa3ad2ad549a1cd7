#include "machine_text.hpp"

#include <cufault/model/text.hpp>
#include <cufault/record/version.hpp>

namespace cufault {
namespace {

std::string describe_gpu(const Machine& machine, const GpuStatus& gpu) {
  if (gpu.state == GpuState::absent) {
    return "no GPU: " + gpu.reason;
  }
  if (gpu.state == GpuState::unwell) {
    return "the driver or the GPU is unwell";
  }
  return concat(gpu.facts.name, " (", capability_text(gpu.facts.capability), "), driver ",
                machine.driver.value_or("unknown"), " (CUDA ",
                cuda_version_text(gpu.facts.driver_version), "), runtime ",
                cuda_version_text(gpu.facts.runtime_version));
}

}  // namespace

std::string machine_line(const Machine& machine, const GpuStatus& gpu) {
  return one_line(concat("cufault ", version(), ": ", describe_gpu(machine, gpu)));
}

}  // namespace cufault
