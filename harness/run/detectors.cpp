#include "detectors.hpp"

#include <array>

#include <cufault/system/host.hpp>

#include "fence_detector.hpp"
#include "sanitizer.hpp"

namespace cufault {
namespace {

void set_up_fence(const DetectorContext& /*context*/, CaseRules& rules) {
  if (const std::string& driver = rules.gpu.facts.libcuda; driver.empty()) {
    rules.unavailable = "the suite does not say which libcuda it loads, which the fence needs";
  } else {
    rules.observe = fence_observer(driver);
  }
}

void set_up_sanitizer(const DetectorContext& context, CaseRules& rules) {
  const std::optional<Sanitizer> sanitizer = Sanitizer::find(own_environment(), *context.stop);
  if (!sanitizer) {
    rules.unavailable = Sanitizer::not_installed();
    return;
  }
  rules.observe = *sanitizer;
  context.record->machine.sanitizer = sanitizer->version();
  if (auto problem = sanitizer->find_problem(*context.suites)) {
    context.record->outcome.halt = std::move(problem);
  }
}

struct ToolSetup {
  Detector detector;
  void (*set_up)(const DetectorContext&, CaseRules&);
};

/// A row for each detector that has a DetectorRules::tool.
constexpr auto tool_setups = std::to_array<ToolSetup>({
    {Detector::fence, set_up_fence},
    {Detector::sanitizer, set_up_sanitizer},
});

}  // namespace

CaseRules prepare_detector(Detector detector, const DetectorContext& context) {
  const RunRecord& record = *context.record;
  CaseRules rules{
      .gpu = record.outcome.gpu, .max_risk = record.selection.max_risk, .repeat = record.repeat};
  for (const ToolSetup& tool : tool_setups) {
    if (tool.detector == detector && rules.gpu.state == GpuState::ready) {
      tool.set_up(context, rules);
    }
  }
  return rules;
}

}  // namespace cufault
