#include <unistd.h>

#include <cufault/system/toolkit.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

struct ReportFlags {
  std::vector<std::string> records;
  std::vector<std::string> elsewhere;
  std::string output;
  std::optional<std::string> title;
};

/// Does not return if the program is on PATH.
void try_exec(std::vector<std::string> words, const std::vector<std::string>& arguments) {
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  execvp(pointers.front(), pointers.data());
}

std::vector<std::string> to_arguments(const ReportFlags& flags) {
  std::vector<std::string> arguments;
  const auto add_paths = [&](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      arguments.push_back(path.starts_with('-') ? "./" + path : path);
    }
  };
  add_paths(flags.records);
  arguments.push_back("--output=" + flags.output);
  if (flags.title) {
    arguments.push_back("--title=" + *flags.title);
  }
  if (!flags.elsewhere.empty()) {
    arguments.emplace_back("--recorded-elsewhere");
    add_paths(flags.elsewhere);
  }
  return arguments;
}

std::string how_to_install() {
  const auto package = own_program().parent_path().parent_path() / "share/cufault/reports";
  std::error_code absent;
  return "report needs its Python package. Install it with: " +
         (std::filesystem::is_directory(package, absent)
              ? shell_command({"python3", "-m", "pip", "install", package})
              : "python3 -m pip install ./reports (in cufault's source)");
}

int report_command(const ReportFlags& flags) {
  // pip may have put its command in a folder that is not on PATH. Under -c, Python would also look
  // in the current folder, which may hold anything.
  constexpr const char* run_if_installed = R"(import sys
sys.path = [folder for folder in sys.path if folder]
import importlib.util, runpy
advice = sys.argv.pop(1)
if not importlib.util.find_spec("cufault_report"):
    print("cufault:", advice, file=sys.stderr)
    sys.exit(2)
runpy.run_module("cufault_report", run_name="__main__"))";
  const std::vector<std::string> arguments = to_arguments(flags);
  try_exec({installed_file("report")}, arguments);  // scripts/run writes it.
  try_exec({"cufault-report"}, arguments);
  try_exec({"python3", "-c", run_if_installed, how_to_install()}, arguments);
  throw CommandError(exit_code::usage, how_to_install());
}

}  // namespace

Subcommand add_report(CLI::App& app) {
  const auto flags = std::make_shared<ReportFlags>();
  CLI::App& command = *app.add_subcommand("report", "Render records as one HTML file");
  const auto option = option_adder(command);
  command.add_option(
      "RECORD", flags->records,
      "JSON records from run, bench, diff, fleet, sweep, inject, fence, shake, trace or fuzz");
  option("-o,--output", "FILE", flags->output, "The HTML file; - is standard output")->required();
  option("--title", "TEXT", flags->title, "The page's title");
  option("--recorded-elsewhere", "RECORD", flags->elsewhere,
         "Records from another machine, which are shown but do not affect the verdict");
  command.footer("Example:\n  cufault report run.json bench.json diff.json -o report.html");
  return {.parser = &command, .execute = [flags] { return report_command(*flags); }};
}

}  // namespace cufault::cli
