#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <cufault/fence/fence_log.hpp>
#include <cufault/intercept/tool_finding.hpp>

// What the fence found, in words.

namespace cufault {

std::vector<ToolFinding> findings_of(const FenceLog& log, const FenceSettings& settings);

std::string_view describe(Unfenced reason);

/// "a write past the end of an allocation of 4000 bytes: 4 bytes changed, the nearest at ...".
std::string describe(const RedzoneWrite& write);

/// "4000 bytes in 1 allocation".
std::string describe(const Leak& leak);

}  // namespace cufault
