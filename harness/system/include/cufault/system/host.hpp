#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// Facts about this process and this machine, and where programs are installed.

namespace cufault {

std::filesystem::path own_program();

/// This process's command line as it was started, before any library took its flags out.
std::vector<std::string> own_arguments();

std::map<std::string, std::string> own_environment();

bool is_program(const std::filesystem::path& path);

/// The first program of that name in a list of folders, as PATH is. Empty if there is none.
std::filesystem::path find_program(const std::string& name, const std::string& folders);

std::string host_name();

/// The cores that this process may use, which under Slurm or taskset are fewer than the node has.
int usable_cores();

/// The width of the terminal behind a descriptor, or 0 if there is no terminal.
std::size_t terminal_columns(int fd);

inline constexpr const char* mps_variable = "CUDA_MPS_PIPE_DIRECTORY";

/// Where a process with that environment looks for the MPS daemon.
std::filesystem::path mps_control_pipe(const std::map<std::string, std::string>& environment);

/// Whether the MPS control pipe exists. For a driver too old to report whether it uses MPS.
bool finds_mps_daemon(const std::map<std::string, std::string>& environment);

/// A suite or a library that comes with cufault. It is found relative to the program, so that an
/// installed tree can be moved.
std::filesystem::path installed_file(const std::string& name);

/// A program of the CUDA toolkit: the one that `variable` names, or else the first on PATH or under
/// CUDA_HOME. Empty if there is none. Throws a CommandError if the variable names no program.
std::filesystem::path find_toolkit_program(const std::string& name, const std::string& variable,
                                           std::map<std::string, std::string> environment);

}  // namespace cufault
