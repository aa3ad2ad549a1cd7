#include <algorithm>
#include <cctype>

#include <cufault/model/case_info.hpp>
#include <cufault/model/error_codes.hpp>
#include <cufault/model/text.hpp>

namespace cufault {
namespace {

constexpr std::size_t longest_name = 200;

// Names travel through shells, globs and CMake lists, so they keep to what none of them reads.
bool is_valid_name(const std::string& name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.' ||
           letter == '/';
  };
  return !name.empty() && name.size() <= longest_name && name.front() != '-' &&
         std::ranges::all_of(name, is_allowed);
}

/// Errs towards yes: an expectation may be wrong, and what is silent on one GPU may fault on
/// another.
bool may_fault(const Expectation& expected) {
  return is_kernel_fault(expected.error) || !expected.launched_at.empty() ||
         expected.point == Point::sync || is_silent(expected.point) ||
         (expected.sticky && expected.point != Point::init);
}

/// Whether the fault is a check that the detector makes hard or soft.
bool takes_checks(const Expectation& expected) { return expected.error != 0 && expected.check; }

/// Of an expectation that takes_checks(), the part that holds under one detector.
Expectation with_checks_under(Detector detector, Expectation expected) {
  if (detector == Detector::soft) {
    return {.point = Point::sync, .check = std::move(expected.check)};
  }
  DeviceAssert assertion = expected.assertion.value_or(DeviceAssert{});
  if (assertion.condition.empty()) {
    assertion.condition = expected.check.value_or(FailedCheck{}).claim;
  }
  expected.assertion = std::move(assertion);
  expected.check.reset();
  return expected;
}

std::optional<std::string> find_defect(const CaseInfo& info) {
  if (auto defect = find_name_defect(info.name)) {
    return defect;
  }
  for (const auto& [detector, expected] : info.under) {
    if (const auto contradiction = find_contradiction(expected)) {
      return concat("under ", name_of(detector), ' ', *contradiction);
    }
  }
  return find_contradiction(info.expected);
}

}  // namespace

Expectation expectation_under(Detector detector, const CaseInfo& info) {
  if (const auto stated = info.under.find(detector); stated != info.under.end()) {
    return stated->second;
  }
  Expectation expected =
      takes_checks(info.expected) ? with_checks_under(detector, info.expected) : info.expected;
  const bool kernel_faults =
      expected.error != 0 && (expected.point == Point::sync || !expected.launched_at.empty());
  if (detector == Detector::blocking && kernel_faults) {
    expected.point = Point::launch;
    expected.step = expected.launched_at;
    expected.earliest.clear();
  }
  return expected;
}

Risk risk_under(Detector detector, const CaseInfo& info) {
  if (info.risk) {
    return *info.risk;
  }
  if (detector == Detector::soft && takes_checks(info.expected) && !info.under.contains(detector)) {
    return Risk::quiet;  // The bad access is skipped.
  }
  // Both count, so that no other detector can make a case look safer than it is when run plainly.
  const bool risky = may_fault(info.expected) || may_fault(expectation_under(detector, info));
  return info.needs.gpu == GpuUse::always && risky ? Risk::xid : Risk::quiet;
}

std::optional<std::string> find_name_defect(const std::string& name) {
  if (is_valid_name(name)) {
    return std::nullopt;
  }
  return concat("has a bad name: use 1 to ", longest_name,
                " letters, digits and _-./ and do not start with -");
}

std::optional<std::string> find_contradiction(const Expectation& expected) {
  const bool expects_report = expected.error != 0 || expected.status.has_value() ||
                              !expected.exception.empty() || expected.check;
  if (expects_report && is_silent(expected.point)) {
    return "expects an error, so its .point must be init, call, launch or sync";
  }
  if (!expects_report && !is_silent(expected.point)) {
    return concat("expects a failure at ", name_of(expected.point),
                  ", but gives no .error, .check, .exception or .status");
  }
  return std::nullopt;
}

std::optional<std::string> find_defect(const std::vector<CaseInfo>& cases) {
  std::map<std::string_view, const CaseInfo*> by_name;
  for (const CaseInfo& info : cases) {
    auto defect = find_defect(info);
    if (const auto [first, is_new] = by_name.emplace(info.name, &info); !is_new) {
      defect = concat("has the name of the case at ", source_of(*first->second));
    }
    if (defect) {
      return concat(source_of(info), ": case '", info.name, "' ", *defect);
    }
  }
  return std::nullopt;
}

std::vector<std::string> names_in(const std::vector<CaseInfo>& cases) {
  std::vector<std::string> names(cases.size());
  std::ranges::transform(cases, names.begin(), &CaseInfo::name);
  return names;
}

std::string source_of(const CaseInfo& info) { return concat(info.file, ':', info.line); }

}  // namespace cufault
