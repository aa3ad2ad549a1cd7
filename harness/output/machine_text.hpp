#pragma once

#include <string>

#include <cufault/model/gpu.hpp>
#include <cufault/record/machine.hpp>

namespace cufault {

/// "cufault 0.1.0: NVIDIA H200 (9.0), driver 580.178.04 (CUDA 13.0), runtime 13.0".
std::string machine_line(const Machine& machine, const GpuStatus& gpu);

}  // namespace cufault
