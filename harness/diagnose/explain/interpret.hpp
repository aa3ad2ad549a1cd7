#pragma once

#include <vector>

#include <cufault/diagnose/explain.hpp>

#include "evidence.hpp"
#include "symptoms.hpp"

namespace cufault::explain {

/// A finding, before it is known whether it is a follow-on error.
struct Match {
  LogFinding finding{};
  ReportKind kind = ReportKind::code;
  CausedBy caused_by = CausedBy::nothing;
};

/// In log order. An error's bare code is merged into any more detailed report of that error.
std::vector<Match> interpret(const Evidence& evidence);

/// Places each follow-on error after its cause, wherever it was printed. Causes keep their order.
std::vector<LogFinding> order_by_cause(const std::vector<Match>& matches);

}  // namespace cufault::explain
