#include <algorithm>
#include <memory>

#include <cufault/base/flag_values.hpp>
#include <cufault/compare/read_sweep.hpp>
#include <cufault/machine/scheduler.hpp>
#include <cufault/sweep/sweep.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct SweepFlags {
  std::optional<std::string> jobs;
  std::optional<std::string> timeout;
  std::optional<std::string> check;
  std::vector<std::string> calls;
  std::vector<std::string> refused;
  std::vector<std::string> allowed;
  SiteSelection selection;
  bool no_isolation = false;
  bool list = false;
  bool resume = false;
  OutputOption json;
  OutputOption junit;
};

std::vector<std::string> refusable_calls() { return {"launch", "copy", "module", "peer"}; }

std::vector<std::string> allowable_classes() {
  return {"ignored", "crashed", "hung", "not_reached"};
}

template <NamedEnum Enum>
std::set<Enum> choices_among(const std::vector<std::string>& valid_names, std::string_view flag,
                             const std::vector<std::string>& names) {
  std::set<Enum> chosen;
  for (const std::string& name : names) {
    if (std::ranges::count(valid_names, name) == 0) {
      refuse_value(flag, one_of(valid_names), name);
    }
    chosen.insert(choice_value<Enum>(flag, name));
  }
  return chosen;
}

SweepOptions to_options(const SweepFlags& flags, const ProgramWords& program) {
  SweepOptions options{
      .command = program,
      .policy = {.calls = choices_among<CallKind>(
                     all_names<CallKind>(), "--calls",
                     flags.calls.empty() ? all_names<CallKind>() : flags.calls),
                 .refused = choices_among<CallKind>(refusable_calls(), "--refuse", flags.refused),
                 .allowed = choices_among<SiteClass>(allowable_classes(), "--allow", flags.allowed),
                 .check = flags.check,
                 .isolates_files = !flags.no_isolation},
      .selection = flags.selection};
  if (flags.check && flags.check->empty()) {
    refuse_value("--check", "a shell command", "");
  }
  if (std::ranges::count(flags.selection.sites, "") +
          std::ranges::count(flags.selection.except, "") >
      0) {
    refuse_value("--site or --except", "a site's ID, FILE:LINE, a file, a function or a kernel",
                 "");
  }
  if (flags.jobs) {
    options.jobs = count_value("-j", *flags.jobs, 1, max_jobs);
  }
  if (flags.timeout) {
    options.timeout = Seconds(seconds_value("--timeout", *flags.timeout));
  }
  return options;
}

/// Nothing if no site has finished, so that a job can use one command for every attempt.
std::optional<SweepRecord> record_to_resume(const Output& json) {
  if (!json.is_file) {
    throw CommandError(exit_code::usage, "--resume needs --json to name a regular file");
  }
  const std::string path = json.option.path.value_or("");
  if (std::filesystem::exists(path) && !std::filesystem::is_empty(path)) {
    if (SweepRecord earlier = read_sweep(path); !earlier.results.empty()) {
      return earlier;
    }
  }
  warn("'", path, "' has no results to resume, so the sweep starts from its first site");
  return std::nullopt;
}

int sweep_command(const SweepFlags& flags, const ProgramWords& program) {
  SweepOptions options = to_options(flags, program);
  if (flags.list) {
    std::cout << list_sites(options, stop_on_interrupt());
    return exit_code::ok;
  }
  refuse_overwriting(flags.json, program);
  refuse_overwriting(flags.junit, program);
  const Output json = open_output(flags.json);
  const Output junit = open_output(flags.junit);
  std::ostream& console = console_stream(json, junit);
  if (flags.resume) {
    options.earlier = record_to_resume(json);
  }
  if (json.is_file) {
    options.checkpoint = [&json](SweepRecord so_far) {
      save(json, [&] { return sweep_json(so_far); }, so_far.conclusion);
      return so_far.conclusion.exit_code != exit_code::unhealthy;
    };
  }

  SweepRecord record = sweep(options, stop_on_interrupt(), console);

  console << sweep_summary(record) << std::flush;
  save(json, [&] { return sweep_json(record); }, record.conclusion);
  save(junit, [&] { return sweep_junit(record); }, record.conclusion);
  if (json.is_file && !record.results.empty() &&
      record.conclusion.exit_code > exit_code::signal_base) {
    console << "To continue, run the same command with --resume.\n";
  }
  return record.conclusion.exit_code;
}

}  // namespace

Subcommand add_sweep(CLI::App& app) {
  const auto flags = std::make_shared<SweepFlags>();
  CLI::App& command = *app.add_subcommand(
      "sweep", "Fail each CUDA call site of a program in turn, and check that the program notices");
  const auto option = option_adder(command);
  const auto list = [&](const char* name, std::vector<std::string>& target, const char* help) {
    option(name, "LIST", target, help)->delimiter(',')->allow_extra_args(false);
  };
  option("-j,--jobs", "N", flags->jobs,
         "Runs to execute in parallel (default: up to 8, as memory allows)");
  option("--timeout", "SECONDS", flags->timeout,
         "Time limit for each run (default: 4 times a clean run, and at least 10)");
  option("--check", "COMMAND", flags->check,
         "A command that exits with 0 if a run's results are right (default: compare with clean "
         "runs)");
  list("--calls", flags->calls,
       "Calls to fail: init, alloc, copy, launch, sync, module, peer (default: all)");
  option("--site", "SELECTOR", flags->selection.sites,
         "Fail only these sites: an ID, FILE:LINE, a file, a function or a kernel; may be repeated")
      ->allow_extra_args(false);
  option("--except", "SELECTOR", flags->selection.except, "Leave out these sites; may be repeated")
      ->allow_extra_args(false);
  option("--shard", "K/N", parsed(flags->selection.shard, shard_value),
         "Sweep part K of N, counted from 1");
  list("--refuse", flags->refused,
       "Calls to skip with a non-sticky error: launch, copy, module, peer. A later kernel "
       "could then hang, so use this on your own kernels only");
  list("--allow", flags->allowed,
       "Outcomes that do not fail the sweep: ignored, crashed, hung, not_reached");
  command.add_flag("--no-isolation", flags->no_isolation,
                   "Let every run, faulted or not, write to the real files");
  add_json_option(command, flags->json);
  add_junit_option(command, flags->junit);
  command.add_flag("--resume", flags->resume, "Continue the sweep in the --json file, if any")
      ->needs("--json");
  command.add_flag("--list", flags->list, "Run the program once, and print the selected sites")
      ->excludes("--json", "--junit");
  command.footer(R"(The program and its arguments follow --.

Examples:
  cufault sweep --junit sweep.xml -- ./solver input.dat
  cufault sweep --calls alloc --check 'grep -q "accuracy 0.9"' -- python3 train.py
  cufault sweep --site solver.cu:42 -- ./solver input.dat
  cufault sweep --shard 1/4 --json sweep.json --resume -- python3 train.py

Exit codes:
  0 every failure was recovered from or reported
  1 the program ignored a failure, crashed or hung
  2 bad usage, a record of another sweep, or the program fails with no fault injected
  3 no GPU, a selector matches no site, or not every selected site could be tested
  4 the program hung with GPU work pending   128+N interrupted by signal N)");
  return {
      .parser = &command,
      .execute_on = [flags](const ProgramWords& program) { return sweep_command(*flags, program); },
      .completions = {{"--calls", all_names<CallKind>},
                      {"--refuse", refusable_calls},
                      {"--allow", allowable_classes}}};
}

}  // namespace cufault::cli
