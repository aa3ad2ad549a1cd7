#include <iostream>
#include <memory>

#include <cufault/launcher/tool_output.hpp>
#include <cufault/trace/trace_command.hpp>

#include "commands.hpp"
#include "outputs.hpp"
#include "rerun_flags.hpp"

namespace cufault::cli {
namespace {

struct TraceFlags : RerunFlags {
  TraceOptions options;
};

int trace_command(TraceFlags& flags, const ProgramWords& program) {
  flags.options.command = program;
  flags.options.isolates_files = !flags.no_isolation;
  const auto [json, junit] = flags.open_outputs(program);

  TraceRecord record = trace(flags.options, output_descriptor(json, junit), stop_on_interrupt());

  std::cerr << tool_text(record);
  save(
      json, [&] { return trace_record_json(record); }, record.conclusion,
      [&](const TextSink& write) { write_operations(record.kept.trace, write); });
  save(junit, [&] { return tool_junit(record); }, record.conclusion);
  return record.conclusion.exit_code;
}

}  // namespace

Subcommand add_trace(CLI::App& app) {
  const auto flags = std::make_shared<TraceFlags>();
  TraceOptions& options = flags->options;
  CLI::App& command = *app.add_subcommand(
      "trace", "Record a checksum of what each kernel of a program changes, for diff and fleet");
  const auto option = option_adder(command);
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of CLI11's callback.
  option("--runs", "N", parsed(options.runs, count_value, 1, 100),
         "Times to run the program, to learn what varies by itself (default: 2)");
  option("--nan", "TYPE", parsed(options.nan, nan_value), nan_help);
  option("--inject", "RULE", options.rules, "Also inject faults; may be repeated")
      ->allow_extra_args(false);
  option("--timeout", "SECONDS", parsed(options.timeout, duration_value),
         "Time limit for each run (default: none)");
  flags->add_to(command);
  command.footer(R"(The program and its arguments follow --.

Examples:
  cufault trace --json old.json -- python3 train.py
  cufault diff old.json new.json
  cufault trace --runs 1 --nan auto -- ./solver

Exit codes:
  0 traced, and the results repeat   1 the program failed, or --nan found one   2 bad usage
  3 no GPU, not all was traced, the results do not repeat, or --nan needs a type
  4 the GPU is unhealthy   128+N interrupted by signal N)");
  return {.parser = &command,
          .execute_on = [flags](const ProgramWords& words) { return trace_command(*flags, words); },
          .completions = {{"--nan", nan_choices}}};
}

}  // namespace cufault::cli
