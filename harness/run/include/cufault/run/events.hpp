#pragma once

#include <functional>
#include <variant>

#include <cufault/run/run_record.hpp>

// The events that a run sends to its reporters, one at a time. Pointers are valid for the call.

namespace cufault {

/// The GPU has been examined and the cases chosen. The record has no results yet.
struct RunStarted {
  const RunRecord* record;
};

struct CaseStarted {
  const CaseInfo* info;
  Detector detector;
};

struct CaseFinished {
  const Result* result;
};

struct RunFinished {
  const RunRecord* record;
};

using RunEvent = std::variant<RunStarted, CaseStarted, CaseFinished, RunFinished>;
using EventSink = std::function<void(const RunEvent&)>;

}  // namespace cufault
