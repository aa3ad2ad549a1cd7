// Simulated runs of one benchmark, from their samples to the verdict of `diff`.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include <gtest/gtest.h>

#include <cufault/compare/diff.hpp>
#include <cufault/overhead/bench_record.hpp>
#include <cufault/overhead/schedule.hpp>

namespace cufault {
namespace {

/// A host on which a launch's time varies by 5% within a process and by 7% between processes, and
/// on which one process in fifty is slowed by half.
class NoisyHost {
 public:
  StoredRecord run(double slowdown, std::optional<int> forced_processes) {
    const BenchmarkInfo info{.name = "launch", .variants = {"default"}, .modes = {Mode::pipeline}};
    const int processes = forced_processes.value_or(default_processes(info));
    std::vector<Measurement> measurements(static_cast<std::size_t>(processes));
    std::ranges::generate(measurements, [&] {
      return process(3500 * slowdown, samples_per_process(BenchSettings().samples, processes));
    });
    const Interval time =
        summarise("platform", info, measurements).comparisons.at(0).baseline().microseconds;
    StoredRecord record;
    record.format = Format::bench;
    record.results = owning_list({{{"platform", "launch"}, "measured"}});
    record.timings = {{.key = {"platform", "launch", "pipeline/default"},
                       .variant = "default",
                       .microseconds = time,
                       .host_bound = true,
                       .processes = processes}};
    return record;
  }

 private:
  double noise(double spread) { return std::lognormal_distribution(0.0, spread)(engine_); }

  Measurement process(double nanoseconds, int samples) {
    const double typical =
        nanoseconds * noise(0.07) * (std::bernoulli_distribution(0.02)(engine_) ? 1.5 : 1);
    Series series{"default", Mode::pipeline};
    std::generate_n(std::back_inserter(series.nanoseconds), samples,
                    [&] { return std::llround(typical * noise(0.05)); });
    return {.series = {series}};
  }

  std::mt19937 engine_{19};  // NOLINT(bugprone-random-generator-seed): meant to repeat.
};

/// How often each verdict comes in 1,000 diffs of two runs.
std::map<DiffVerdict, int> simulate(double slowdown, std::optional<int> processes = {}) {
  NoisyHost host;
  std::map<DiffVerdict, int> verdicts;
  for (int pair = 0; pair < 1000; ++pair) {
    const StoredRecord before = host.run(1, processes);
    ++verdicts[diff_records(before, host.run(slowdown, processes), {.tolerance_percent = 10})
                   .verdict];
  }
  return verdicts;
}

TEST(ProcessNoise, RaisesNoFalseAlarm) { EXPECT_EQ(simulate(1)[DiffVerdict::same], 1000); }

TEST(ProcessNoise, DoesNotHideASlowdownOf30Percent) {
  EXPECT_GE(simulate(1.3)[DiffVerdict::regressed], 900);
}

TEST(ProcessNoise, RarelyMakesSingleProcessRecordsDiffer) {
  EXPECT_GE(simulate(1, 1)[DiffVerdict::same], 920);
  EXPECT_GE(simulate(2, 1)[DiffVerdict::regressed], 950);
}

}  // namespace
}  // namespace cufault
