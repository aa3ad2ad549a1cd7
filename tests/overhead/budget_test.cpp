#include <gtest/gtest.h>

#include <cufault/overhead/budget.hpp>

namespace cufault {
namespace {

constexpr Interval quiet{-0.3, 0, 0.3};

TEST(JudgeOverhead, NeedsTheWholeIntervalOnOneSide) {
  EXPECT_EQ(judge_overhead({0.5, 1, 2}, quiet, 2), BudgetVerdict::within);
  EXPECT_EQ(judge_overhead({-9, -8, -7}, quiet, 0), BudgetVerdict::within);
  EXPECT_EQ(judge_overhead({0.5, 1, 2.1}, quiet, 2), BudgetVerdict::too_noisy);
  EXPECT_EQ(judge_overhead({2, 3, 4}, quiet, 2), BudgetVerdict::too_noisy);
  EXPECT_EQ(judge_overhead({2.1, 3, 4}, quiet, 2), BudgetVerdict::over);
}

TEST(JudgeOverhead, TrustsLessWhenTheControlShowsADifference) {
  for (const Interval& control : {Interval{1, 1.5, 2}, Interval{-2, -1.5, -1}}) {
    EXPECT_EQ(judge_overhead({0.5, 1, 1.5}, control, 2), BudgetVerdict::too_noisy);
    EXPECT_EQ(judge_overhead({2.5, 3, 4}, control, 2), BudgetVerdict::too_noisy);
    EXPECT_EQ(judge_overhead({0, 0.5, 1}, control, 2), BudgetVerdict::within);
    EXPECT_EQ(judge_overhead({30, 40, 50}, control, 2), BudgetVerdict::over);
  }
}

}  // namespace
}  // namespace cufault
