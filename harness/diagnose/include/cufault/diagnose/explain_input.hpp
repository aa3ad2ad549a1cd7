#pragma once

#include <string>
#include <vector>

#include <cufault/diagnose/explain.hpp>

namespace cufault::explain {

/// Each word is a log, "-" for standard input, or else something to look up. No words mean standard
/// input. Throws a CommandError for a log that cannot be read.
Explanation explain_arguments(const std::vector<std::string>& words);

}  // namespace cufault::explain
