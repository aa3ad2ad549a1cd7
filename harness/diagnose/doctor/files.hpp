#pragma once

#include <filesystem>
#include <string>
#include <vector>

// File lookups that do not throw.

namespace cufault::doctor {

/// A folder's entries whose names match the pattern, sorted. Empty if the folder cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder,
                                              const char* pattern);

/// A program's path with links resolved. Empty if the path is not a program.
std::string program_file(const std::filesystem::path& path);

}  // namespace cufault::doctor
