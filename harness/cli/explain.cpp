#include <unistd.h>

#include <iostream>
#include <memory>

#include <cufault/base/exit_code.hpp>
#include <cufault/diagnose/explain.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct ExplainArguments {
  std::vector<std::string> words;
  OutputOption json;
};

int explain_logs(const ExplainArguments& arguments) {
  refuse_overwriting(arguments.json, arguments.words);
  const auto json = open_output(arguments.json);
  if (arguments.words.empty() && isatty(STDIN_FILENO) != 0) {
    std::cerr << "Paste the log, and end with Ctrl-D.\n";
  }
  const explain::Explanation explanation = explain::explain_arguments(arguments.words);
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
  const auto arguments = std::make_shared<ExplainArguments>();
  CLI::App& command =
      *app.add_subcommand("explain", "Find the first cause in a log, and its remedy. Needs no GPU");
  command.add_option("LOG", arguments->words,
                     "Logs of one incident (default: standard input), or a code, a name or xid N");
  add_json_option(command, arguments->json);
  command.footer(
      R"(Examples:
  cufault explain train.log
  dmesg | cufault explain
  cufault explain 700
  cufault explain xid 79

Exit codes:
  1 a finding   2 bad usage or input   3 nothing recognised, as in a healthy log)");
  return {.parser = &command, .execute = [arguments] { return explain_logs(*arguments); }};
}

}  // namespace cufault::cli
