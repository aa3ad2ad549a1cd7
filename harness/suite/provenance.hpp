#pragma once

#include <string>

// Which compiler and which build made this suite.

namespace cufault::detail {

/// "nvcc 13.0.88", or empty if the suite has no CUDA source.
std::string compiler_of_suite();

/// The linker's build ID of the program or shared library that holds the suite.
std::string build_of_suite();

}  // namespace cufault::detail
