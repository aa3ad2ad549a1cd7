#pragma once

#include <string>

#include <cufault/compare/fleet.hpp>

namespace cufault {

/// The verdict, the problems with who has each, the groups, and the changes since the baseline.
std::string fleet_text(const Fleet& fleet);

}  // namespace cufault
