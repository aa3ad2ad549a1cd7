#pragma once

#include <array>
#include <string>
#include <vector>

#include <cufault/overhead/bench_record.hpp>

namespace cufault {

/// From best to worst.
enum class BudgetVerdict {
  within,
  too_noisy,
  unjudged,  ///< There was nothing to judge, or a benchmark failed, was skipped or was not reached.
  over,
};

constexpr auto names_of(BudgetVerdict /*tag*/) {
  return std::to_array<std::string_view>({"within", "too_noisy", "unjudged", "over"});
}

/// `within` or `over` only if the whole interval is. The interval is first widened by the distance
/// of the control's interval from 0, because that bias may be in the overhead too.
BudgetVerdict judge_overhead(const Interval& overhead_percent, const Interval& control_percent,
                             double max_percent);

struct JudgedOverhead {
  std::string suite;
  std::string benchmark;
  Mode mode;
  Interval percent;
  Interval control_percent;
  BudgetVerdict verdict;
};

struct BudgetReport {
  BudgetVerdict verdict = BudgetVerdict::unjudged;
  std::vector<JudgedOverhead> judged{};  ///< The worst first.
  std::size_t too_short = 0;             ///< How many comparisons are below `min_microseconds`.
};

BudgetReport judge_budget(const BenchRecord& record, const Budget& budget);

Conclusion conclude(const BenchRecord& record);

}  // namespace cufault
