#pragma once

#include <string>
#include <vector>

namespace cufault::detail {

/// What a suite does when a person or CTest starts it: it is its own harness. Returns the exit
/// code.
int run_standalone(const std::vector<std::string>& arguments);

}  // namespace cufault::detail
