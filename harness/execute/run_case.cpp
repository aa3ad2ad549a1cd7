#include <cufault/base/text.hpp>
#include <cufault/execute/run_case.hpp>
#include <cufault/model/judge.hpp>

namespace cufault {
namespace {

constexpr std::size_t max_assert_retries = 2;

bool needs_health_check(Verdict verdict) {
  return verdict == Verdict::crash || verdict == Verdict::timeout ||
         verdict == Verdict::control_failed || verdict == Verdict::harness_error;
}

Observation observe(const SuiteClient& suite, const CaseInfo& info, Role role, Detector detector,
                    const CaseRules& rules, GpuWatch& watch) {
  watch.admit();
  auto [observation, fate] = rules.observe(suite, info, role, detector);
  if (fate == ProcessFate::unkillable) {
    watch.halt(concat(info.name, " could not be killed, so it may be stuck in the driver"));
  } else if (fate == ProcessFate::timed_out && gpu_work_pending(observation, info.needs.gpu)) {
    watch.halt(concat(info.name, " timed out with GPU work pending, so a kernel may be hung"));
  }
  return std::move(observation);
}

void add_attempt(Result& result, const SuiteClient& suite, const CaseRules& rules,
                 GpuWatch& watch) {
  const CaseInfo& info = result.info;
  const bool has_gpu = rules.gpu.state == GpuState::ready;
  const Expectation expected = expectation_under(result.detector, info);
  // Not in braces: if observe() threw there, GCC 12 and 14 would destroy `verdict` twice.
  Attempt attempt;
  attempt.fault = observe(suite, info, Role::fault, result.detector, rules, watch);
  while (attempt.retried.size() < max_assert_retries &&
         is_misreported_assert(expected, attempt.fault)) {
    attempt.retried.push_back(std::move(attempt.fault));
    attempt.fault = observe(suite, info, Role::fault, result.detector, rules, watch);
  }
  if (rules.with_control && attempt.fault.ending == Ending::finished &&
      (has_gpu || info.needs.gpu == GpuUse::never)) {
    attempt.control = observe(suite, info, Role::control, result.detector, rules, watch);
  }
  attempt.verdict =
      judge(expected, attempt.fault, attempt.control, has_gpu ? rules.gpu.facts : GpuFacts{});
  result.attempts.push_back(std::move(attempt));
  if (has_gpu && needs_health_check(result.attempts.back().verdict.kind)) {
    watch.check(suite, info.name);
  }
}

}  // namespace

std::optional<Result> run_case(const SuiteClient& suite, const CaseInfo& info, Detector detector,
                               const CaseRules& rules, GpuWatch& watch) {
  Result result{.suite = suite.name(), .info = info, .detector = detector};
  const auto reason = reason_to_skip(info, detector, rules.gpu, rules.max_risk);
  if (const auto& skip = reason ? reason : rules.unavailable) {
    result.verdict = {.kind = Verdict::skip, .reason = *skip};
    return result;
  }
  const auto start = std::chrono::steady_clock::now();
  try {
    for (int count = 0; count < rules.repeat; ++count) {
      add_attempt(result, suite, rules, watch);
    }
  } catch (const Stopped&) {
    if (result.attempts.empty()) {
      return std::nullopt;
    }
  }
  result.verdict = combine(result.attempts);
  result.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace cufault
