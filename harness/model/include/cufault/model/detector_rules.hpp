#pragma once

#include <string_view>

#include <cufault/model/case_info.hpp>

namespace cufault {

/// How a detector changes a case. A new detector is a row of the table in detector_rules.cpp, and
/// if it needs a tool, a function in harness/run/detectors.hpp too.
struct DetectorRules {
  Detector detector = Detector::plain;
  /// What the case should do under the detector, unless CaseInfo::under says.
  Expectation (*derive)(const CaseInfo&) = nullptr;
  /// What watches the case's process, as a message names it. Only cufault can start a tool, so a
  /// suite by itself has only the detectors without one.
  std::string_view tool{};
  /// Whether a launch may wait for its kernel, and so would block on a closed stream gate.
  bool launches_block = false;
  /// Whether an access that is silent in a plain run may become a fault, which leaves an Xid.
  bool adds_faults = false;
};

const DetectorRules& rules_of(Detector detector);

/// Whether the expectation asks for a tool's finding and for no failed step.
bool expects_only_finding(const Expectation& expected);

}  // namespace cufault
