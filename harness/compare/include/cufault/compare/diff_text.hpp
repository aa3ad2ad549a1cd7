#pragma once

#include <string>

#include <cufault/compare/diff.hpp>

namespace cufault {

/// The verdict, what differs in the environment, and the changes by kind.
std::string diff_text(const Diff& diff);

/// The same as GitHub's Markdown, short enough for a comment on a pull request.
std::string diff_markdown(const Diff& diff);

}  // namespace cufault
