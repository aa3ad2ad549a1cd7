#include <cufault/execute/run_case.hpp>
#include <cufault/model/judge.hpp>
#include <cufault/model/text.hpp>

namespace cufault {
namespace {

/// Runs the attempts at one case, and notices when the GPU should be left alone.
class Attempts {
 public:
  Attempts(const SuiteClient& suite, const CaseInfo& info, Detector detector, const GpuStatus& gpu)
      : suite_(&suite), info_(&info), detector_(detector), gpu_(&gpu) {}

  Attempt next(bool with_control) {
    const bool has_gpu = gpu_->state == GpuState::ready;
    Attempt attempt{.fault = observe(Role::fault)};
    if (with_control && attempt.fault.ending == Ending::finished &&
        (has_gpu || info_->needs.gpu == GpuUse::never)) {
      attempt.control = observe(Role::control);
    }
    attempt.judgement = judge(expectation_under(detector_, *info_), attempt.fault, attempt.control,
                              has_gpu ? gpu_->facts.capability : 0);
    if (has_gpu && !halt_ && casts_doubt_on_gpu(attempt.judgement.verdict)) {
      check_health();
    }
    return attempt;
  }

  [[nodiscard]] const std::optional<std::string>& halt() const { return halt_; }

 private:
  static bool casts_doubt_on_gpu(Verdict verdict) {
    return verdict == Verdict::crash || verdict == Verdict::timeout ||
           verdict == Verdict::control_failed || verdict == Verdict::harness_error;
  }

  Observation observe(Role role) {
    auto [observation, fate] = suite_->observe(*info_, role, detector_);
    if (fate == ProcessFate::unkillable) {
      halt_ = concat("the process of ", info_->name,
                     " could not be killed, so it may be stuck in the driver");
    } else if (fate == ProcessFate::timed_out && gpu_work_pending(observation, info_->needs.gpu)) {
      halt_ = concat(info_->name, " timed out with GPU work pending, so a kernel may be hung");
    }
    return std::move(observation);
  }

  void check_health() {
    const GpuStatus now = suite_->examine_gpu(RequestKind::health);
    if (now.state != GpuState::ready) {
      halt_ = concat("after ", info_->name, " the GPU no longer computes: ", now.reason);
    }
  }

  const SuiteClient* suite_;
  const CaseInfo* info_;
  Detector detector_;
  const GpuStatus* gpu_;
  std::optional<std::string> halt_;
};

}  // namespace

CaseRun run_case(const SuiteClient& suite, const CaseInfo& info, Detector detector,
                 const GpuStatus& gpu, const CaseRules& rules) {
  Result result{.suite = suite.name(), .info = info, .detector = detector};
  if (auto reason = reason_to_skip(info, detector, gpu, rules.max_risk)) {
    result.judgement = {.verdict = Verdict::skip, .reason = std::move(*reason)};
    return {.result = std::move(result)};
  }
  const auto start = std::chrono::steady_clock::now();
  Attempts attempts(suite, info, detector, gpu);
  for (int count = 0; count < rules.repeat && !attempts.halt(); ++count) {
    result.attempts.push_back(attempts.next(rules.with_control));
  }
  result.judgement = combine(result.attempts);
  result.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return {.result = std::move(result), .halt = attempts.halt()};
}

}  // namespace cufault
