#pragma once

#include <span>
#include <string>
#include <vector>

#include <cufault/compare/change.hpp>

// What the reports of `diff` and `fleet` have in common.

namespace cufault {

/// The sorted changes, split by kind.
std::vector<std::span<const Change>> by_kind(const std::vector<Change>& changes);

/// "Fails (failed): 2 regressions", "Another error (error): 3 changes, 1 accepted".
std::string section_title(std::span<const Change> changes);

/// `title` on a line, and under it the two sides, with those labels, and the rerun command.
std::string change_text(const std::string& title, const Change& change,
                        const std::string& before = "old", const std::string& after = "new");

std::string warnings_text(const std::vector<std::string>& warnings);

}  // namespace cufault
