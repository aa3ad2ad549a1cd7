// What a case should do under each detector, derived from what it does when run plainly.

#include <cufault/errors/error_codes.hpp>
#include <cufault/model/case_info.hpp>
#include <cufault/model/environment.hpp>

namespace cufault {
namespace {

/// Errs towards yes: an expectation may be wrong, and what is silent on one GPU may fault on
/// another.
bool may_fault(const Expectation& expected) {
  return is_kernel_fault(expected.error) || !expected.launched_at.empty() ||
         expected.point == Point::sync || is_silent(expected.point) ||
         (expected.sticky && expected.point != Point::init);
}

/// Whether the error is that of a kernel which a launch step started.
bool blames_a_launch(const Expectation& expected) {
  return expected.error != 0 && (expected.point == Point::sync || !expected.launched_at.empty());
}

/// Whether the fault is a check that the detector makes hard or soft.
bool takes_checks(const Expectation& expected) { return expected.error != 0 && expected.check; }

Expectation with_soft_checks(const Expectation& expected) {
  return {.point = Point::sync,
          .step = expected.point == Point::sync ? expected.step : "",
          .check = expected.check};
}

Expectation with_hard_checks(Expectation expected) {
  DeviceAssert assertion = expected.assertion.value_or(DeviceAssert{});
  if (assertion.condition.empty()) {
    assertion.condition = expected.check.value_or(FailedCheck{}).claim;
  }
  expected.assertion = std::move(assertion);
  expected.check.reset();
  return expected;
}

Expectation with_blocking_launches(Expectation expected) {
  if (blames_a_launch(expected)) {
    expected.point = Point::launch;
    expected.step = expected.launched_at;
    expected.earliest.clear();
  }
  return expected;
}

/// What memcheck makes of a fault that CUDA reports by itself.
std::optional<Finding> finding_for(int error) {
  if (error == error_code::illegal_address || error == error_code::misaligned_address) {
    return Finding::invalid_access;
  }
  return is_kernel_fault(error) ? std::optional(Finding::kernel_exception) : std::nullopt;
}

bool tool_stops_kernel(const Expectation& expected) {
  return expected.finding == Finding::invalid_access || expected.finding == Finding::stack_overflow;
}

Expectation with_sanitizer(Expectation expected, const Sanitizing& sanitizer) {
  expected.finding = sanitizer.finds ? sanitizer.finds : finding_for(expected.error);
  if (tool_stops_kernel(expected)) {
    // memcheck stops the kernel before the access, with an error of its own.
    if (expected.error == 0 || is_kernel_fault(expected.error)) {
      expected.error = error_code::launch_failure;
    }
    if (is_silent(expected.point)) {
      expected.point = Point::sync;
      expected.step.clear();
    }
    expected.sticky = true;
  }
  if (expected.earliest.empty() && blames_a_launch(expected)) {
    expected.earliest = expected.launched_at;  // There is no gate to make the point exact.
  }
  return expected;
}

}  // namespace

Expectation expectation_under(Detector detector, const CaseInfo& info) {
  if (const auto stated = info.under.find(detector); stated != info.under.end()) {
    return stated->second;
  }
  if (detector == Detector::soft && takes_checks(info.expected)) {
    return with_soft_checks(info.expected);
  }
  Expectation plain = takes_checks(info.expected) ? with_hard_checks(info.expected) : info.expected;
  switch (detector) {
    case Detector::blocking: return with_blocking_launches(std::move(plain));
    case Detector::sanitizer: return with_sanitizer(std::move(plain), info.sanitizer);
    case Detector::plain:
    case Detector::soft:
    case Detector::fence: break;
  }
  return plain;
}

Risk risk_under(Detector detector, const CaseInfo& info) {
  const Expectation expected = expectation_under(detector, info);
  const bool may_hit_guard = detector == Detector::fence && info.needs.gpu == GpuUse::always &&
                             (is_silent(expected.point) || is_kernel_fault(expected.error));
  if (tool_stops_kernel(expected) || may_hit_guard) {
    return Risk::xid;  // Even for an access that is harmless without the tool.
  }
  if (info.risk) {
    return *info.risk;
  }
  if (detector == Detector::soft && takes_checks(info.expected) && !info.under.contains(detector)) {
    return Risk::quiet;  // The bad access is skipped.
  }
  // Both count, so that no other detector can make a case look safer than it is when run plainly.
  const bool risky = may_fault(info.expected) || may_fault(expected);
  return info.needs.gpu == GpuUse::always && risky ? Risk::xid : Risk::quiet;
}

std::optional<std::string> why_unfit(Detector detector, const CaseInfo& info) {
  if (const auto stated = info.unfit.find(detector); stated != info.unfit.end()) {
    return stated->second;
  }
  if (detector == Detector::fence && info.needs.gpu != GpuUse::always) {
    return "its mistake never reaches a GPU, so there is nothing to fence";
  }
  if (detector != Detector::sanitizer) {
    return std::nullopt;
  }
  if (info.needs.gpu != GpuUse::always) {
    return "its mistake never reaches a GPU, so compute-sanitizer has nothing to watch";
  }
  for (const auto& [name, value] : variables_for(info, Role::fault, detector)) {
    if (value.empty()) {
      return "compute-sanitizer drops a variable that is empty, as this case's " + name + " is";
    }
  }
  return std::nullopt;
}

}  // namespace cufault
