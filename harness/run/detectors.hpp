#pragma once

#include <cufault/execute/run_case.hpp>
#include <cufault/machine/survey.hpp>
#include <cufault/run/run_record.hpp>

namespace cufault {

/// What a detector may use while it sets up its tool. It notes the tool's version in the record,
/// and halts the run there if the tool is broken.
struct DetectorContext {
  const OpenSuites* suites;
  const StopFlag* stop;
  RunRecord* record;
};

/// How the run's cases are started under the detector, or why they cannot be.
CaseRules prepare_detector(Detector detector, const DetectorContext& context);

}  // namespace cufault
