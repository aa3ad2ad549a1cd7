#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/doctor_facts.hpp>

// Parsers of other programs' output. None throws: they return 0 or nothing for unknown text.

namespace cufault::doctor {

/// From the output of `nvcc --version`.
int nvcc_version_in(std::string_view output);

/// From the output of `nvcc --list-gpu-code`, in ascending order.
std::vector<int> capabilities_in(std::string_view output);

/// The CUDA runtime version that a folder of site-packages is named for, or 0.
int wheel_runtime_version(std::string_view folder_name);

/// The entries of a CMakeCache.txt that name an nvcc, with only `entry` and `path` set.
std::vector<CachedNvcc> cached_nvccs_in(std::string_view cache);

/// The version of the CMake that wrote a cache, which is also a folder in CMakeFiles.
std::string cmake_version_in(std::string_view cache);

/// From CMakeCUDACompiler.cmake.
int configured_version_in(std::string_view script);

/// Parses the lines of /dev/kmsg, read `uptime` after boot. Returns nothing if no line is valid.
std::optional<XidHistory> xid_history_in(const std::vector<std::string>& lines, Seconds uptime);

}  // namespace cufault::doctor
