#pragma once

#include <cstddef>
#include <vector>

#include "match.hpp"

// Tells which errors only follow from an earlier one.

namespace cufault::explain {

/// For each match, the index of its root cause, which may be the match itself.
std::vector<std::size_t> first_causes(const std::vector<Match>& matches);

}  // namespace cufault::explain
