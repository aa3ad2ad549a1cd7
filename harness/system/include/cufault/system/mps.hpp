#pragma once

#include <filesystem>
#include <map>
#include <string>

// Where the MPS daemon is.

namespace cufault {

inline constexpr const char* mps_variable = "CUDA_MPS_PIPE_DIRECTORY";

/// Where a process with that environment looks for the MPS daemon.
std::filesystem::path mps_control_pipe(const std::map<std::string, std::string>& environment);

/// Whether the MPS control pipe exists. For a driver too old to report whether it uses MPS.
bool finds_mps_daemon(const std::map<std::string, std::string>& environment);

}  // namespace cufault
