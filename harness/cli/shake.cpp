#include <memory>

#include <cufault/launcher/tool_output.hpp>
#include <cufault/shake/shake_command.hpp>

#include "commands.hpp"
#include "outputs.hpp"
#include "rerun_flags.hpp"

namespace cufault::cli {
namespace {

struct ShakeFlags : RerunFlags {
  ShakeOptions options;
  std::vector<std::string> ignored;
};

int shake_command(ShakeFlags& flags, const ProgramWords& program) {
  flags.options.command = program;
  flags.options.isolates_files = !flags.no_isolation;
  for (const std::string& site : flags.ignored) {
    flags.options.policy.ignored_sites.insert(site_value("--ignore", site));
  }
  const auto [json, junit] = flags.open_outputs(program);
  std::ostream& console = console_stream(json, junit);

  ToolRecord record = shake(flags.options, console, stop_on_interrupt());

  console << tool_text(record) << std::flush;
  save(json, [&] { return shake_json(record); }, record.conclusion);
  save(junit, [&] { return tool_junit(record); }, record.conclusion);
  return record.conclusion.exit_code;
}

}  // namespace

Subcommand add_shake(CLI::App& app) {
  const auto flags = std::make_shared<ShakeFlags>();
  ShakePolicy& policy = flags->options.policy;
  CLI::App& command = *app.add_subcommand(
      "shake", "Find races and unwritten memory, by changes that a right program cannot notice");
  const auto option = option_adder(command);
  option("--max-runs", "N", parsed(policy.max_runs, count_value, 2, 1000),
         "Limit on the runs of the program (default: 30; most take 3 to 10)");
  option("--seed", "SEED", parsed(policy.seed, seed_value),
         "Try only the change behind a finding, and show the program's output under it");
  option("--nan", "TYPE", parsed(policy.nan, nan_value), nan_help);
  option("--ignore", "SITES", flags->ignored,
         "Accept the changes that begin at these site IDs, which a finding prints")
      ->delimiter(',')
      ->allow_extra_args(false);
  option("--timeout", "SECONDS", parsed(flags->options.timeout, duration_value),
         "Time limit for each run (default: 60 more than 10 times the first run)");
  flags->add_to(command);
  command.footer(R"(The program and its arguments follow --. Give it a short job and a fixed seed.

Examples:
  cufault shake -- ./solver input.dat
  cufault shake --junit shake.xml -- python3 train.py --steps 3

Exit codes:
  0 no result changed   1 a finding, or the program failed   2 bad usage
  3 no GPU, or could not judge   4 the program hung with GPU work pending, or the GPU is unhealthy
  128+N interrupted by signal N)");
  return {.parser = &command,
          .execute_on = [flags](const ProgramWords& words) { return shake_command(*flags, words); },
          .completions = {{"--nan", nan_choices}}};
}

}  // namespace cufault::cli
