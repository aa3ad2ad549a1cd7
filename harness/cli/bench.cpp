#include <iostream>
#include <memory>

#include <cufault/base/flag_values.hpp>
#include <cufault/machine/suites.hpp>
#include <cufault/overhead/bench.hpp>
#include <cufault/overhead/output.hpp>
#include <cufault/system/host.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

/// Values stay text until they are checked, so that each error can say what its flag takes.
struct BenchFlags {
  std::vector<std::string> globs;
  std::vector<std::string> suites;
  std::vector<std::string> variants;
  std::optional<std::string> gate;
  std::optional<std::string> max_overhead;
  std::optional<std::string> min_microseconds;
  std::optional<std::string> samples;
  std::optional<std::string> processes;
  TargetFlags target;
  std::optional<std::string> timeout;
  OutputOption json;
  bool list = false;
  bool allow_no_gpu = false;
};

BenchOptions to_options(const BenchFlags& flags) {
  BenchOptions options;
  BenchSettings& settings = options.settings;
  settings.globs = flags.globs;
  settings.variants = flags.variants;
  settings.allow_no_gpu = flags.allow_no_gpu || allows_no_gpu(own_environment());
  if (flags.gate) {
    settings.budget = {*flags.gate, amount_value("--max-overhead", flags.max_overhead.value_or("")),
                       amount_value("--min-microseconds", flags.min_microseconds.value_or("0"))};
  }
  if (flags.samples) {
    settings.samples = count_value("--samples", *flags.samples, min_samples, max_samples);
  }
  if (flags.processes) {
    constexpr int max_processes = 100;
    settings.processes = count_value("--processes", *flags.processes, 1, max_processes);
  }
  if (flags.timeout) {
    settings.timeout = seconds_value("--timeout", *flags.timeout);
  }
  options.suites = locate_suites(flags.suites, "benchmarks");
  return options;
}

void show_progress(std::size_t step, std::size_t steps, const BenchmarkInfo& next) {
  std::cerr << '[' << step << '/' << steps << "] " << next.name << '\n';
}

int bench_and_save(const BenchOptions& options, const Output& json, StopFlag& stop) {
  BenchRecord record = bench(options, stop, show_progress);

  console_beside(json) << bench_text(record) << std::flush;
  save(json, [&] { return bench_json(record); }, record.conclusion);
  return record.conclusion.exit_code;
}

int bench_command(const BenchFlags& flags, StopFlag& stop) {
  BenchOptions options = to_options(flags);
  if (flags.list) {
    std::string text;
    for (const auto& [suite, info] : find_benchmarks(options, stop)) {
      text += concat(info.name, "  ", join(info.variants, ","), '\n');
    }
    std::cout << text;
    return exit_code::ok;
  }
  const std::vector<Target> targets = find_targets(flags.target, options.suites.front(), stop);
  const std::vector<Output> files = open_outputs(flags.json, "bench.json", targets);
  return test_each_target(targets.size(), stop, [&](std::size_t index) {
    options.target = targets[index];
    return bench_and_save(options, files[index], stop);
  });
}

}  // namespace

Subcommand add_bench(CLI::App& app) {
  const auto flags = std::make_shared<BenchFlags>();
  CLI::App& command = *app.add_subcommand("bench", "Time checked kernels against unchecked ones");
  const auto option = option_adder(command);
  command.add_option("GLOB", flags->globs, "Benchmarks or operations to time (default: all)");
  add_suite_option(command, flags->suites);
  option("--variant", "NAMES", flags->variants,
         "Time only these beside the baseline (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false);
  auto* const gate = option("--gate", "VARIANT", flags->gate, "Judge this variant's overhead");
  gate->needs(
      option("--max-overhead", "PCT", flags->max_overhead, "The budget, in percent")->needs(gate));
  option("--min-microseconds", "US", flags->min_microseconds,
         "Judge only what takes this long (default: 0)")
      ->needs(gate);
  option("--samples", "N", flags->samples, "For each variant and mode (default: 30)");
  option("--processes", "N", flags->processes,
         "For each benchmark (default: 1 to 12, by its modes)");
  add_target_options(command, flags->target);
  option("--timeout", "SECONDS", flags->timeout,
         "For each process (default: 10 a sample, at least 300)");
  add_allow_no_gpu_flag(command, flags->allow_no_gpu);
  add_json_option(command, flags->json);
  command.add_flag("--list", flags->list, "Print the benchmarks and their variants; needs no GPU")
      ->excludes("--json");
  command.footer(R"(Examples:
  cufault bench cross_entropy --json bench.json
  cufault bench --gate soft --max-overhead 2 --min-microseconds 20
  cufault bench --suite platform --device all --json records/

Exit codes:
  0 measured, and within the budget   1 over it, or a benchmark failed   2 bad usage
  3 too noisy to tell, nothing measured, or no GPU   4 the driver or the GPU is unhealthy)");
  return {.parser = &command,
          .execute = [flags] { return bench_command(*flags, stop_on_interrupt()); },
          .completions = {{"--suite",
                           [] { return complete_words({"benchmarks", "platform", "pytorch"}); }}},
          .suite_completions = {{"GLOB", complete_benchmarks},
                                {"--variant", complete_variants},
                                {"--gate", complete_variants}}};
}

}  // namespace cufault::cli
