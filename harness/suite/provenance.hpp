#pragma once

#include <string>

// What this process is made of. Each is empty if it is not known.

namespace cufault::detail {

/// "nvcc 13.0.88".
std::string compiler_of_suite();

/// The linker's build ID of the program or shared library that holds the suite.
std::string build_of_suite();

/// The file, with links followed, that a function or variable was loaded from.
std::string file_holding(const void* address);

}  // namespace cufault::detail
