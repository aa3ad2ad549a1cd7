#include <iostream>
#include <set>

#include <cufault/machine/suites.hpp>
#include <cufault/overhead/bench.hpp>

#include "targets.hpp"

namespace cufault::cli {
namespace {

struct BenchFlags {
  BenchOptions options;
  std::vector<std::string> suites;
  std::optional<std::string> gated_variant;
  Budget budget;
  OutputOption json;
  OutputOption google_json;
  OutputOption google_medians;
  bool list = false;
};

int bench_command(const BenchFlags& flags) {
  BenchOptions options = flags.options;
  options.suites = locate_suites(flags.suites, "benchmarks");
  if (flags.gated_variant) {
    options.settings.budget.emplace(flags.budget).variant = *flags.gated_variant;
  }
  if (flags.list) {
    for (const auto& [suite, info] : find_benchmarks(options, stop_on_interrupt())) {
      std::cout << concat(info.name, "  ", join(info.variants, ","), '\n');
    }
    return exit_code::ok;
  }
  const std::vector<Target> targets = find_targets(options.target, options.suites.front());
  const std::vector<Output> json = open_outputs(flags.json, "bench.json", targets);
  const std::vector<Output> google = open_outputs(flags.google_json, "google.json", targets);
  const std::vector<Output> medians = open_outputs(flags.google_medians, "medians.json", targets);
  return test_each_target(targets.size(), [&](std::size_t index) {
    options.target = targets[index];
    BenchRecord record = bench(options, stop_on_interrupt(), std::cerr);
    console_stream(json[index], google[index], medians[index]) << bench_text(record) << std::flush;
    save(
        google[index], [&] { return google_json(record, GoogleRows::repetitions); },
        record.conclusion);
    save(
        medians[index], [&] { return google_json(record, GoogleRows::medians); },
        record.conclusion);
    save(json[index], [&] { return bench_json(record); }, record.conclusion);
    return record.conclusion.exit_code;
  });
}

std::vector<ListedBenchmark> builtin_benchmarks() {
  return find_benchmarks({.suites = locate_suites({}, "benchmarks")}, stop_on_interrupt());
}

Completions complete_benchmarks() {
  Completions names;
  for (const ListedBenchmark& each : builtin_benchmarks()) {
    names.push_back(each.info.name);
  }
  return names;
}

Completions complete_variants() {
  std::set<std::string> names;
  for (const ListedBenchmark& each : builtin_benchmarks()) {
    names.insert(each.info.variants.begin(), each.info.variants.end());
  }
  return {names.begin(), names.end()};
}

Completions complete_suites() { return {"benchmarks", "platform", "pytorch"}; }

}  // namespace

Subcommand add_bench(CLI::App& app) {
  constexpr int max_processes = 100;
  const auto flags = std::make_shared<BenchFlags>();
  BenchSettings& settings = flags->options.settings;
  CLI::App& command =
      *app.add_subcommand("bench", "Measure what checks in a kernel cost, or time the platform");
  const auto option = option_adder(command);
  command.add_option("GLOB", settings.globs, "Benchmarks or operations to time (default: all)");
  add_suite_option(command, flags->suites);
  option("--variant", "NAMES", settings.variants,
         "Time only these variants and the baseline; see --list (default: all)")
      ->delimiter(',')
      ->allow_extra_args(false);
  auto* const gate = option("--gate", "VARIANT", flags->gated_variant,
                            "Fail if this variant's overhead is above --max-overhead");
  gate->needs(option("--max-overhead", "PCT",
                     parsed(flags->budget.max_overhead_percent, amount_value),
                     "The overhead budget, in percent of the baseline's time")
                  ->needs(gate));
  option("--min-microseconds", "US", parsed(flags->budget.min_microseconds, amount_value),
         "Exempt faster benchmarks from the budget (default: 0)")
      ->needs(gate);
  option("--samples", "N", parsed(settings.samples, count_value, min_samples, max_samples),
         "Samples of each variant in each timing mode (default: 30)");
  option("--processes", "N", parsed(settings.processes, count_value, 1, max_processes),
         "Processes that share a benchmark's samples (default: 1 to 12, by its modes)");
  add_target_options(command, flags->options.target);
  option("--timeout", "SECONDS", parsed(settings.timeout, seconds_value),
         "Time limit for each process (default: 10 for each sample, and at least 300)");
  add_allow_no_gpu_flag(command, settings.allow_no_gpu);
  add_json_option(command, flags->json);
  add_output_option(command, flags->google_json, "--google-json", Syntax::json,
                    "Google Benchmark's JSON, for its compare.py,");
  flags->google_json.format.name = google_format(GoogleRows::repetitions);
  add_output_option(command, flags->google_medians, "--google-medians", Syntax::json,
                    "the same with one row for each time, for dashboards,");
  flags->google_medians.format.name = google_format(GoogleRows::medians);
  command.add_flag("--list", flags->list, "Print the benchmarks and their variants; needs no GPU")
      ->excludes("--json", "--google-json", "--google-medians");
  command.footer(R"(Examples:
  cufault bench cross_entropy --json bench.json
  cufault bench --gate soft --max-overhead 2 --min-microseconds 20
  cufault bench --suite platform --device all --json records/

Exit codes:
  0 measured, and within the budget   1 over the budget, or a benchmark failed   2 bad usage
  3 too noisy to tell, nothing measured, or no GPU   4 the driver or the GPU is unhealthy)");
  return {.parser = &command,
          .execute = [flags] { return bench_command(*flags); },
          .completions = {{"--suite", complete_suites}},
          .suite_completions = {{"GLOB", complete_benchmarks},
                                {"--variant", complete_variants},
                                {"--gate", complete_variants}}};
}

}  // namespace cufault::cli
