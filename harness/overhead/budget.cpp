#include <algorithm>
#include <functional>
#include <tuple>

#include <cufault/base/text.hpp>
#include <cufault/overhead/budget.hpp>

namespace cufault {

BudgetVerdict judge_overhead(const Interval& overhead_percent, const Interval& control_percent,
                             double max_percent) {
  const double bias = std::max({0.0, control_percent.low, -control_percent.high});
  if (overhead_percent.high + bias <= max_percent) {
    return BudgetVerdict::within;
  }
  return overhead_percent.low - bias > max_percent ? BudgetVerdict::over : BudgetVerdict::too_noisy;
}

BudgetReport judge_budget(const BenchRecord& record, const Budget& budget) {
  BudgetReport report;
  bool all_measured = is_complete(record) && tally(record).failed == 0;
  for (const BenchmarkResult& result : record.results) {
    if (std::ranges::count(result.variants, budget.variant) == 0) {
      continue;
    }
    all_measured = all_measured && result.status == BenchStatus::measured;
    for (const Comparison& comparison : result.comparisons) {
      if (comparison.baseline().microseconds.median < budget.min_microseconds) {
        ++report.too_short;
        continue;
      }
      const Interval& overhead =
          std::ranges::find(comparison.variants, budget.variant, &VariantResult::variant)
              ->overhead_percent;
      const Interval& control = comparison.control().overhead_percent;
      report.judged.push_back({result.suite, result.name, comparison.mode, overhead, control,
                               judge_overhead(overhead, control, budget.max_overhead_percent)});
    }
  }
  std::ranges::sort(report.judged, std::greater<>(), [](const JudgedOverhead& each) {
    return std::tie(each.verdict, each.percent.high, each.suite, each.benchmark, each.mode);
  });
  if (!report.judged.empty()) {
    report.verdict = std::max(report.judged.front().verdict,
                              all_measured ? BudgetVerdict::within : BudgetVerdict::unjudged);
  }
  return report;
}

Conclusion conclude(const BenchRecord& record) {
  if (auto cut_short = conclude_if_cut_short(record.signal, record.halt)) {
    return *cut_short;
  }
  if (record.gpu.state == GpuState::absent) {
    const std::string reason = concat("Nothing was measured: ", record.gpu.reason, ".");
    return record.settings.allow_no_gpu
               ? Conclusion{exit_code::ok, reason}
               : Conclusion{exit_code::nothing_tested, reason + no_gpu_advice};
  }
  if (auto reported = conclude_if_xid(record.xids)) {
    return *reported;
  }
  const BenchTally counts = tally(record);
  if (counts.failed > 0) {
    return {exit_code::finding, concat(count_of(counts.failed, "benchmark"), " failed.")};
  }
  if (counts.measured == 0) {
    return {exit_code::nothing_tested, "Nothing was measured: every benchmark was skipped."};
  }
  const auto& budget = record.settings.budget;
  switch (budget ? judge_budget(record, *budget).verdict : BudgetVerdict::within) {
    case BudgetVerdict::within: return {};
    case BudgetVerdict::over: return {exit_code::finding, "The overhead is over the budget."};
    case BudgetVerdict::too_noisy:
      return {exit_code::nothing_tested, "Too noisy to tell: raise --samples, or use an idle GPU."};
    case BudgetVerdict::unjudged: break;
  }
  return {exit_code::nothing_tested,
          "Not judged: a benchmark with that variant was skipped, or all are below "
          "--min-microseconds."};
}

}  // namespace cufault
