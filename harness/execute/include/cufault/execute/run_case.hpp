#pragma once

#include <optional>
#include <string>

#include <cufault/execute/suite_client.hpp>
#include <cufault/model/gpu.hpp>
#include <cufault/model/result.hpp>

namespace cufault {

struct CaseRules {
  Risk max_risk = Risk::xid;
  int repeat = 1;
  bool with_control = true;
};

struct CaseRun {
  Result result{};
  std::optional<std::string> halt{};  ///< Why no other case may start on this GPU.
};

/// Skips the case, or runs and judges it. cufault, a suite by itself, CTest and GoogleTest all go
/// through here, so they give the same verdicts and take the same care. May throw Stopped.
CaseRun run_case(const SuiteClient& suite, const CaseInfo& info, Detector detector,
                 const GpuStatus& gpu, const CaseRules& rules);

}  // namespace cufault
