#pragma once

#include <cufault/diagnose/explain.hpp>

#include "evidence.hpp"
#include "symptoms.hpp"

namespace cufault::explain {

/// A finding, before it is known whether it is a follow-on error.
struct Match {
  LogFinding finding{};
  const History* history = nullptr;  ///< The same for one error's matches in different incidents.
  const Occurrence* occurrence = nullptr;
  ReportKind kind = ReportKind::code;
  Topic topic = Topic::none;
  CausedBy caused_by = CausedBy::nothing;
};

/// An Xid of the driver or the hardware that is serious enough to end a process.
inline bool is_gpu_failure(const LogFinding& finding) {
  return finding.blame > Blame::program && finding.must_restart == true;
}

/// A CUDA error that a program can catch and go on from, such as out of memory.
inline bool is_survivable(const LogFinding& finding) {
  return finding.code != 0 && finding.must_restart == false;
}

}  // namespace cufault::explain
