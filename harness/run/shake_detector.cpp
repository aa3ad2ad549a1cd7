#include <algorithm>
#include <memory>

#include <cufault/base/text.hpp>
#include <cufault/shake/investigation.hpp>

#include "detectors.hpp"
#include "shimmed_case.hpp"

namespace cufault {
namespace {

/// The runs give only their traces, and never their steps: a case's own comparison is no proof.
ShakeOutcome shake_case(const std::filesystem::path& real_driver, const SuiteClient& suite,
                        const CaseInfo& info, Role role, Observation& plain) {
  const auto run = [&](const ShimPlan& plan, const Perturbation& perturbation) {
    const auto folder = std::make_shared<const ShimFolder>(plan, real_driver);
    const Observation seen =
        suite.observe(with_shim(info, role, Detector::shake, *folder), role, Detector::shake);
    plain.seconds += seen.seconds;
    ObservedRun observed{.log = folder->log(), .folder = folder->folder(), .files = folder};
    if (seen.ending == Ending::timed_out) {
      plain = seen;  // It may have left a kernel running, which the run has to know.
    } else if (!observed.log.errors.empty()) {
      plain.ending = Ending::broken;
      plain.detail = observed.log.errors.front();
    }
    if (plain.ending != Ending::finished) {
      throw CommandError(exit_code::unhealthy, perturbation.describe());
    }
    return observed;
  };
  return investigate({.nan = NanSearch{.needs_every_type = false}}, run);
}

std::optional<Report> report_of(const ShakeOutcome& outcome) {
  const auto first = std::ranges::find_if(
      outcome.findings, [](const ShakeFinding& each) { return each.finding.failed; });
  if (first == outcome.findings.end()) {
    return std::nullopt;
  }
  const ToolFinding& finding = first->finding;
  return Report{finding.kind == "non_finite" ? Finding::non_finite : Finding::changed_result,
                finding.message};
}

}  // namespace

void set_up_shake(CaseOptions& options) {
  const std::filesystem::path real_driver = options.gpu.facts.libcuda;
  if (real_driver.empty()) {
    options.unavailable = "the suite does not say which libcuda it loads, which shake needs";
    return;
  }
  options.observe = [real_driver](const SuiteClient& suite, const CaseInfo& info, Role role,
                                  Detector) {
    Observation seen = suite.observe(info, role, Detector::plain);
    // A mistake that CUDA or a check reports needs no shaking, which would only repeat its fault.
    if (seen.ending == Ending::finished && !step_detected(seen)) {
      const ShakeOutcome outcome = shake_case(real_driver, suite, info, role, seen);
      seen.report = report_of(outcome);
      if (seen.ending == Ending::finished && !seen.report &&
          outcome.conclusion.exit_code != exit_code::ok) {
        seen.ending = Ending::skipped;
        seen.detail = outcome.conclusion.reason;
      }
    }
    return seen;
  };
}

}  // namespace cufault
