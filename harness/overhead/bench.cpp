#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/execute/gpu_watch.hpp>
#include <cufault/machine/survey.hpp>
#include <cufault/machine/xid_watch.hpp>
#include <cufault/overhead/bench.hpp>
#include <cufault/overhead/budget.hpp>

namespace cufault {
namespace {

/// The variants of one process are interleaved. `blocking` needs a second, because CUDA reads that
/// setting only when it starts.
Measurement measure(const SuiteClient& suite, const BenchmarkInfo& info, int samples) {
  Request request{.kind = RequestKind::measure,
                  .name = info.name,
                  .samples = samples,
                  .variants = info.variants};
  const bool with_blocking = std::erase(request.variants, blocking_variant) > 0;
  request.variants.emplace_back(control_variant);
  Measurement measured = suite.measure(request, {});
  if (!with_blocking || measured.status != BenchStatus::measured) {
    return measured;
  }
  request.variants = {info.variants.front()};
  Measurement blocking = suite.measure(request, {{"CUDA_LAUNCH_BLOCKING", "1"}});
  if (blocking.status != BenchStatus::measured) {
    return {blocking.status, "under CUDA_LAUNCH_BLOCKING: " + blocking.reason};
  }
  for (Series& series : blocking.series) {
    series.variant = blocking_variant;
    measured.series.push_back(std::move(series));
  }
  return measured;
}

void measure_copy_rate(const SuiteClient& suite, BenchRecord& record, GpuWatch& watch) {
  const Measurement copy = suite.measure({.kind = RequestKind::copy}, {});
  if (copy.status == BenchStatus::measured && copy.series.size() == 1) {
    record.copy_rate =
        gigabytes_per_second(copy.bytes, estimate_median(microseconds_of(copy.series.front())));
  } else {
    watch.halt("the copy rate could not be measured: " + copy.reason);
  }
}

BenchmarkResult run_benchmark(const SuiteClient& suite, const BenchmarkInfo& info,
                              const BenchRecord& record, GpuWatch& watch) {
  const auto lack =
      record.gpu.state == GpuState::ready ? find_lack(info.needs, record.gpu.facts) : "needs a GPU";
  const Measurement measured =
      lack ? Measurement{BenchStatus::skip, *lack} : measure(suite, info, record.settings.samples);
  if (measured.status == BenchStatus::timeout) {
    watch.halt(concat(info.name, " passed --timeout, so a kernel may be hung"));
  } else if (measured.status == BenchStatus::error) {
    watch.check(suite, info.name);
  }
  return summarise(suite.name(), info, measured);
}

void fill_in(BenchRecord& record, const BenchOptions& options, const StopFlag& stop,
             const BenchProgress& progress, GpuWatch& watch, std::optional<XidWatch>& xid_watch) {
  const std::vector<ListedBenchmark> benchmarks = find_benchmarks(options, stop);
  record.planned = benchmarks.size();
  const OpenSuites suites =
      open_suites(options.suites, options.target, Seconds(record.settings.seconds_allowed()), stop);
  record.gpu = survey(suites, options.target, record.machine);
  if (!record.gpu.facts.pci.empty()) {
    xid_watch.emplace(record.gpu.facts.pci);
  }
  if (record.gpu.state == GpuState::unhealthy) {
    watch.halt(record.gpu.reason);
  } else if (record.gpu.state == GpuState::ready) {
    measure_copy_rate(suites.front().client, record, watch);
  }
  for (const auto& [suite, info] : benchmarks) {
    watch.admit();
    progress(record, info);
    record.results.push_back(run_benchmark(suite_named(suites, suite), info, record, watch));
  }
}

}  // namespace

BenchRecord bench(const BenchOptions& options, StopFlag& stop, const BenchProgress& progress) {
  const auto start = std::chrono::steady_clock::now();
  BenchRecord record;
  record.settings = options.settings;
  record.machine = this_machine(options.target);
  record.started = std::chrono::system_clock::now();
  GpuWatch watch;
  std::optional<XidWatch> xid_watch;
  try {
    fill_in(record, options, stop, progress, watch, xid_watch);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the flag or the watch says why.
  }
  if (xid_watch) {
    record.xids = xid_watch->finish(/*kernels_faulted=*/false);
  }
  record.halt = watch.halt_reason();
  record.signal = stop.signal();
  record.conclusion = conclude(record);
  record.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return record;
}

}  // namespace cufault
