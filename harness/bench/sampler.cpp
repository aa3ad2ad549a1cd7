#include "sampler.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include <benchmark/benchmark.h>

namespace cufault::detail {
namespace {

using Samples = std::vector<std::vector<std::int64_t>>;

class Collector : public benchmark::BenchmarkReporter {
 public:
  explicit Collector(Samples& samples) : samples_(&samples) {}

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) {
        const double nanoseconds =
            1e9 * run.real_accumulated_time / static_cast<double>(run.iterations);
        samples_->at(std::stoul(run.run_name.function_name))
            .push_back(std::max<std::int64_t>(std::llround(nanoseconds), 1));
      }
    }
  }

 private:
  Samples* samples_;
};

/// Google Benchmark takes its settings only as flags. These also override its BENCHMARK_*
/// variables.
void configure() {
  // Static, because it keeps a pointer to the first.
  static auto flags = std::to_array<std::string>(
      {"cufault", "--benchmark_enable_random_interleaving=true", "--benchmark_list_tests=false",
       "--benchmark_out=", "--benchmark_filter=."});
  std::vector<char*> arguments(flags.size());
  std::ranges::transform(flags, arguments.begin(), [](std::string& flag) { return flag.data(); });
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
}

void register_timed([[maybe_unused]] const std::string& name, [[maybe_unused]] const Timed& timed,
                    [[maybe_unused]] int samples) {
#ifndef __clang_analyzer__  // It takes what the library keeps for a leak, in the library's header.
  const auto repeat = [&timed](benchmark::State& state) {
    while (state.KeepRunning()) {
      state.SetIterationTime(timed.once());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), repeat)
      ->UseManualTime()
      ->Iterations(timed.calls)
      ->Repetitions(samples)
      ->ReportAggregatesOnly(false);
#endif
}

}  // namespace

Samples take_samples(const std::vector<Timed>& timed, int samples) {
  configure();
  benchmark::ClearRegisteredBenchmarks();
  for (std::size_t index = 0; index < timed.size(); ++index) {
    register_timed(std::to_string(index), timed[index], samples);
  }
  Samples taken(timed.size());
  Collector collector(taken);
  benchmark::RunSpecifiedBenchmarks(&collector);
  benchmark::ClearRegisteredBenchmarks();
  return taken;
}

}  // namespace cufault::detail
