#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <memory>

#include <cufault/base/text.hpp>
#include <cufault/run/console.hpp>
#include <cufault/system/host.hpp>

#include "commands.hpp"
#include "outputs.hpp"
#include "run_flags.hpp"

namespace cufault::cli {
namespace {

int run_and_save(const RunOptions& options, const Output& json, const Output& junit,
                 StopFlag& stop) {
  std::ostream& stream = console_beside(json, junit);
  Console console(
      stream, console_style(terminal_columns(&stream == &std::cerr ? STDERR_FILENO : STDOUT_FILENO),
                            own_environment()));

  RunRecord record = run(options, stop, console);

  save(json, [&] { return run_json(record); }, record.conclusion);
  save(junit, [&] { return junit_xml(record); }, record.conclusion);
  return record.conclusion.exit_code;
}

int run_command(const RunFlags& flags, StopFlag& stop) {
  const std::vector<RunOptions> runs = to_runs(flags, stop);
  std::vector<Target> targets(runs.size());
  std::ranges::transform(runs, targets.begin(), &RunOptions::target);
  const std::vector<Output> json = open_outputs(flags.json, "run.json", targets);
  const std::vector<Output> junit = open_outputs(flags.junit, "junit.xml", targets);
  return test_each_target(runs.size(), stop, [&](std::size_t index) {
    return run_and_save(runs[index], json[index], junit[index], stop);
  });
}

Completions complete_detectors() {
  Completions completions = complete_names<Detector>();
  completions.push_back({"all"});
  return completions;
}

}  // namespace

Subcommand add_run(CLI::App& app) {
  const auto flags = std::make_shared<RunFlags>();
  CLI::App& command = *app.add_subcommand(
      "run", "Run each case in its own process, and check how its fault is reported");
  const auto option = option_adder(command);
  command.add_option("GLOB", flags->globs, "Cases or families to run (default: all)");
  option("-j,--jobs", "N", flags->jobs, "Cases to run in parallel (default: up to 8)");
  add_suite_option(command, flags->suites);
  add_target_options(command, flags->target);
  option("--detector", "NAMES", flags->detectors,
         "plain (default), blocking, soft, fence, sanitizer, a list, or all")
      ->delimiter(',')
      ->allow_extra_args(false);
  option("--timeout", "SECONDS", flags->timeout, "Time limit for each process (default: 30)");
  option("--repeat", "N", flags->repeat, "Run each case N times; differing verdicts are flaky");
  option("--shard", "K/N", flags->shard, "Run part K of N, counted from 1");
  option("--max-risk", "LEVEL", flags->max_risk,
         "quiet skips cases that leave an Xid (default: xid)");
  option("--max-skips", "N", flags->max_skips, "Fail if more than N cases are skipped");
  command.add_flag("--strict", flags->strict, "Count an unconfirmed expectation as a failure");
  add_allow_no_gpu_flag(command, flags->allow_no_gpu);
  add_json_option(command, flags->json);
  add_junit_option(command, flags->junit);
  command.footer(R"(Examples:
  cufault run --json run.json --junit junit.xml
  cufault run 'labels/*' --detector plain,blocking --repeat 3
  cufault run memory --detector all
  cufault run --device all --max-risk quiet --json records/

Exit codes:
  0 passed   1 a case failed, or an unexpected Xid   2 bad usage   3 nothing tested, or no GPU
  4 the harness, the driver or the GPU is unhealthy   128+N interrupted by signal N)");
  return {.parser = &command,
          .execute = [flags] { return run_command(*flags, stop_on_interrupt()); },
          .completions = {{"--detector", complete_detectors}, {"--max-risk", complete_names<Risk>}},
          .suite_completions = {{"GLOB", complete_cases}}};
}

}  // namespace cufault::cli
