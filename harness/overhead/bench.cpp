#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/execute/gpu_watch.hpp>
#include <cufault/machine/survey.hpp>
#include <cufault/machine/xid_counter.hpp>
#include <cufault/overhead/bench.hpp>
#include <cufault/overhead/budget.hpp>
#include <cufault/overhead/schedule.hpp>

namespace cufault {
namespace {

/// The variants of one process are interleaved. `blocking` needs a second process, because CUDA
/// reads that setting only when it starts.
Measurement measure(const SuiteClient& suite, const BenchmarkInfo& info, int samples) {
  Request request{.kind = RequestKind::measure,
                  .name = info.name,
                  .samples = samples,
                  .variants = variants_with_control(info)};
  const bool with_blocking = std::erase(request.variants, blocking_variant) > 0;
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

int processes_for(const ListedBenchmark& benchmark, const BenchSettings& settings) {
  // PyTorch takes seconds to start in each process, and compiles again.
  return settings.processes.value_or(
      benchmark.suite == "pytorch" ? 1 : default_processes(benchmark.info));
}

/// Keeps `record.results` up to date, so that a run that is stopped has what was measured so far.
void measure_all(const std::vector<ListedBenchmark>& benchmarks, const OpenSuites& suites,
                 BenchRecord& record, std::ostream& progress, GpuWatch& watch) {
  const bool has_gpu = record.gpu.state == GpuState::ready;
  std::vector<int> processes(benchmarks.size());
  std::ranges::transform(benchmarks, processes.begin(),
                         [&](const auto& each) { return processes_for(each, record.settings); });
  const std::vector<std::size_t> order = interleave(processes);
  std::vector<std::vector<Measurement>> measurements(benchmarks.size());
  for (std::size_t step = 0; step < order.size(); ++step) {
    const std::size_t index = order[step];
    if (index < record.results.size() && record.results[index].status != BenchStatus::measured) {
      continue;
    }
    const auto& [suite_name, info] = benchmarks[index];
    const SuiteClient& suite = suite_named(suites, suite_name);
    watch.wait_until_healthy();
    if (has_gpu) {
      progress << concat('[', step + 1, '/', order.size(), "] ", info.name, '\n');
    }
    const int samples = samples_per_process(record.settings.samples, processes[index]);
    const auto skip_reason =
        has_gpu ? find_unmet_need(info.needs, record.gpu.facts) : "needs a GPU";
    const Measurement& measured = measurements[index].emplace_back(
        skip_reason ? Measurement{BenchStatus::skip, *skip_reason} : measure(suite, info, samples));
    record.results.resize(std::max(record.results.size(), index + 1));
    record.results[index] = summarise(suite_name, info, measurements[index]);
    if (measured.status == BenchStatus::timeout) {
      watch.halt(concat(info.name, " exceeded --timeout, so a kernel may be hung"));
    } else if (measured.status == BenchStatus::error) {
      watch.check(suite, info.name);
    }
  }
}

}  // namespace

BenchRecord bench(const BenchOptions& options, StopFlag& stop, std::ostream& progress) {
  const auto start = std::chrono::steady_clock::now();
  BenchRecord record;
  record.settings = options.settings;
  record.machine = this_machine(options.target);
  record.started = std::chrono::system_clock::now();
  GpuWatch watch;
  std::optional<XidCounter> xid_counter;
  try {
    const std::vector<ListedBenchmark> benchmarks = find_benchmarks(options, stop);
    record.planned = benchmarks.size();
    const OpenSuites suites = open_suites(options.suites, options.target,
                                          Seconds(record.settings.timeout_seconds()), stop);
    record.gpu = survey(suites, options.target, record.machine);
    if (!record.gpu.facts.pci.empty()) {
      xid_counter.emplace(record.gpu.facts.pci);
    }
    const ScopedCpuAffinity affinity(record.gpu.facts.pci);
    if (record.gpu.state == GpuState::unhealthy) {
      watch.halt(record.gpu.reason);
    } else if (record.gpu.state == GpuState::ready) {
      measure_copy_rate(suites.front().client, record, watch);
    }
    measure_all(benchmarks, suites, record, progress, watch);
  } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the flag or the watch says why.
  }
  if (xid_counter) {
    record.xids = xid_counter->finish(/*kernels_faulted=*/false);
  }
  record.halt = watch.halt_reason();
  record.signal = stop.signal();
  record.conclusion = conclude(record);
  record.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  return record;
}

}  // namespace cufault
