#pragma once

#include <string>

#include <cufault/compare/diff.hpp>
#include <cufault/compare/fleet.hpp>

namespace cufault {

/// The verdict, what differs in the environment, and the changes by kind.
std::string diff_text(const Diff& diff);

/// The same as GitHub's Markdown, short enough for a comment on a pull request.
std::string diff_markdown(const Diff& diff);

/// A "cufault-diff" document.
std::string diff_json(const Diff& diff);

/// The verdict, each problem with its nodes, the groups, and the changes since the baseline.
std::string fleet_text(const Fleet& fleet);

/// A "cufault-fleet" document.
std::string fleet_json(const Fleet& fleet);

}  // namespace cufault
