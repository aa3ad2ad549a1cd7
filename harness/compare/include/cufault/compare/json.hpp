#pragma once

#include <string>

#include <cufault/compare/diff.hpp>
#include <cufault/compare/fleet.hpp>

namespace cufault {

/// A "cufault-diff" document.
std::string diff_json(const Diff& diff);

/// A "cufault-fleet" document.
std::string fleet_json(const Fleet& fleet);

}  // namespace cufault
