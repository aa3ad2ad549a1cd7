#pragma once

#include <set>
#include <string>
#include <vector>

#include <cufault/diagnose/audit.hpp>

// Causes and remedies, which the text and the JSON share.

namespace cufault::audit {

std::vector<std::string> architecture_names(const std::set<Architecture>& targets);

/// Why the group's fatbins do not run natively.
std::string cause_of(const FatbinGroup& group, const Binary& binary, const Platform& platform);

/// What would make the file run, or avoid JIT compilation.
std::vector<std::string> remedies_for(const Binary& binary, const Platform& platform);

/// The catalogue's cases that fail for the same reason, and not just with the same error.
std::vector<std::string> cases_for(const FatbinGroup& group, const Platform& platform);

}  // namespace cufault::audit
