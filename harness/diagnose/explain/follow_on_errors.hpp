#pragma once

#include <cstddef>
#include <vector>

#include <cufault/diagnose/explain.hpp>

#include "advice.hpp"
#include "evidence.hpp"

// Tells which errors only follow from an earlier one.

namespace cufault::explain {

/// A finding, before it is known whether it is a follow-on error.
struct Match {
  LogFinding finding{};
  ReportKind kind = ReportKind::code;
  CausedBy caused_by = CausedBy::nothing;
};

/// For each match, the index of its root cause, which may be the match itself.
std::vector<std::size_t> first_causes(const std::vector<Match>& matches);

}  // namespace cufault::explain
