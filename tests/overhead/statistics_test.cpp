#include <algorithm>
#include <numeric>
#include <random>

#include <cufault/overhead/statistics.hpp>

#include "support/property.hpp"

namespace cufault {
namespace {

std::vector<double> counting(std::size_t size, double first = 1) {
  std::vector<double> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

TEST(EstimateMedian, TakesTheRanksOfTheSignTest) {
  EXPECT_EQ(estimate_median(counting(8)), (Interval{1, 4.5, 8}));
  EXPECT_EQ(estimate_median(counting(15)), (Interval{4, 8, 12}));
  EXPECT_EQ(estimate_median(counting(30)), (Interval{10, 15.5, 21}));
  EXPECT_EQ(estimate_median(counting(1000)), (Interval{469, 500.5, 532}));
  EXPECT_EQ(estimate_median(counting(3000)), (Interval{1446, 1500.5, 1555}));
}

TEST(EstimateDifference, TakesTheRanksOfTheMannWhitneyTest) {
  // The differences are 1 to 100, once each. For 10 and 10, the test's critical value is 23.
  std::vector<double> baseline = counting(10, 0);
  std::ranges::transform(baseline, baseline.begin(), [](double value) { return -10 * value; });
  EXPECT_EQ(estimate_difference({counting(10)}, {baseline}), (Interval{24, 50.5, 77}));
}

SamplesByProcess processes_at(const std::vector<double>& times) {
  SamplesByProcess samples(times.size());
  std::ranges::transform(times, samples.begin(), [](double time) { return std::vector(8, time); });
  return samples;
}

TEST(EstimateTime, TakesTheRanksOfWilcoxonsTestOverTheProcesses) {
  EXPECT_EQ(estimate_time(processes_at(counting(5))), (Interval{1, 3, 5}));
  // For 12, the test's critical value is 13, and the 14th pairwise mean is 4.
  EXPECT_EQ(estimate_time(processes_at(counting(12))), (Interval{4, 6.5, 9}));
}

TEST(EstimatePercent, IsNotWidenedByWhatSlowsAWholeProcess) {
  EXPECT_EQ(estimate_percent(processes_at({101, 202, 404}), processes_at({100, 200, 400})),
            (Interval{1, 1, 1}));
}

TEST(EstimatePercent, IsNotMovedByAFewStalls) {
  std::vector<double> samples(30, 101);
  samples[3] = samples[17] = 50'000;
  EXPECT_EQ(estimate_percent({samples}, {std::vector<double>(30, 100)}), (Interval{1, 1, 1}));
}

TEST(EstimateDifference, IsOrderedAndAntisymmetric) {
  test::expect_property([] {
    const auto draw = [] {
      const auto values = *rc::gen::container<std::vector<int>>(
          *rc::gen::inRange<std::size_t>(8, 40), rc::gen::inRange(1, 1000));
      return std::vector<double>(values.begin(), values.end());
    };
    const std::vector<double> one = draw();
    const std::vector<double> other = draw();
    const Interval forth = estimate_difference({one}, {other});
    RC_ASSERT(forth.low <= forth.median);
    RC_ASSERT(forth.median <= forth.high);
    RC_ASSERT(estimate_difference({other}, {one}) ==
              (Interval{-forth.high, -forth.median, -forth.low}));
  });
}

TEST(Intervals, HoldTheTruthAboutNineteenTimesInTwentyOfSkewedTimings) {
  constexpr int trials = 1000;
  std::mt19937 engine(7);  // NOLINT(bugprone-random-generator-seed): meant to repeat.
  for (const std::size_t size : {8U, 30U}) {
    const auto timings = [&](double scale) {
      std::vector<double> samples(size);
      // The median of the log-normal part is 1.
      std::ranges::generate(samples,
                            [&] { return scale * (99 + std::lognormal_distribution()(engine)); });
      return samples;
    };
    int medians = 0;
    int overheads = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const Interval median = estimate_median(timings(1));
      const Interval overhead = estimate_percent({timings(1.02)}, {timings(1)});
      medians += median.low <= 100 && 100 <= median.high ? 1 : 0;
      overheads += overhead.low <= 2 && 2 <= overhead.high ? 1 : 0;
    }
    EXPECT_GE(medians, 930);
    EXPECT_GE(overheads, 930);
    EXPECT_LE(overheads, 980);  // Nor is it needlessly wide.
  }
}

}  // namespace
}  // namespace cufault
