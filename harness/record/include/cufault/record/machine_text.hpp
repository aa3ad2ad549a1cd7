#pragma once

#include <string>

#include <cufault/model/gpu.hpp>
#include <cufault/record/machine.hpp>

namespace cufault {

/// "cufault 0.1.0: NVIDIA H200 (9.0), driver 580.178.04 (CUDA 13.0), runtime 13.0", and
/// under --driver-dir a second line that says what is and is not under test.
std::string machine_lines(const Machine& machine, const GpuStatus& gpu);

}  // namespace cufault
