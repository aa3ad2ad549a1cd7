#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

// Facts about this process and this machine.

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

}  // namespace cufault
