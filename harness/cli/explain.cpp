#include <unistd.h>

#include <iostream>

#include <cufault/diagnose/explain.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

struct ExplainFlags {
  std::vector<std::string> words;
  OutputOption json;
};

int explain_command(const ExplainFlags& flags) {
  const auto json = open_output(flags.json, flags.words);
  if (flags.words.empty() && isatty(STDIN_FILENO) != 0) {
    std::cerr << "Paste the log, and end with Ctrl-D.\n";
  }
  const explain::Explanation explanation = explain::explain_arguments(flags.words);
  const int code = save_or_print(
      json, [&] { return explain::explanation_json(explanation); },
      explain::explanation_text(explanation), exit_code::finding);
  if (explanation.findings.empty() && code == exit_code::finding) {
    throw CommandError(exit_code::nothing_tested, "no CUDA error or Xid was recognised");
  }
  return code;
}

}  // namespace

Subcommand add_explain(CLI::App& app) {
  const auto flags = std::make_shared<ExplainFlags>();
  CLI::App& command = *app.add_subcommand(
      "explain", "Find the CUDA error that started a failure in a log, and its fix. Needs no GPU");
  command.add_option(
      "LOG", flags->words,
      "Logs, or folders or archives of logs (default: standard input); or an error code, its "
      "name, or xid N");
  add_json_option(command, flags->json);
  command.footer(
      R"(Examples:
  cufault explain train.log
  cufault explain logs/ nvidia-bug-report.log.gz
  dmesg -T | cufault explain
  cufault explain 700
  cufault explain xid 79

Exit codes:
  1 an error was found   2 bad usage or input   3 nothing recognised, as in a healthy log)");
  return {.parser = &command, .execute = [flags] { return explain_command(*flags); }};
}

}  // namespace cufault::cli
