#include <algorithm>
#include <iostream>
#include <iterator>
#include <span>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/execute/suite_client.hpp>
#include <cufault/record/version.hpp>
#include <cufault/system/run_main.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

int dispatch(int argc, char** argv) {
  CLI::App app("Causes CUDA faults on purpose, and checks that each one is caught.", "cufault");
  app.set_version_flag("--version", concat("cufault ", version()));
  app.require_subcommand(0, 1);
  app.footer("Example:\n  cufault run --json run.json\n\nEach command has its own --help.");
  std::vector commands{add_run(app),  add_fuzz(app),  add_bench(app),  add_list(app), add_show(app),
                       add_diff(app), add_fleet(app), add_report(app), add_sweep(app)};
  std::ranges::move(add_tools(app), std::back_inserter(commands));
  commands.insert(commands.end(), {add_shake(app), add_trace(app), add_explain(app), add_audit(app),
                                   add_labels(app), add_doctor(app), add_completion(app)});
  const std::span words(argv, static_cast<std::size_t>(argc));
  const std::string_view first = argc > 1 ? words[1] : "";
  if (first == "__complete") {
    std::cout << complete(app, commands, {words.begin() + 2, words.end()});
    return exit_code::ok;
  }
  const Subcommand* const chosen = find_command(commands, first);
  // CLI11 would take the words after "--" for more rules, and would split those in brackets.
  const bool takes_program = chosen != nullptr && chosen->execute_on;
  const auto options_end =
      takes_program ? std::ranges::find(words, std::string_view("--")) : words.end();
  std::string problem;
  try {
    app.parse(static_cast<int>(options_end - words.begin()), argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  if (takes_program && words.end() - options_end <= 1) {
    problem = concat(first, " needs -- and then the program to run");
  }
  if (!problem.empty()) {
    throw CommandError(exit_code::usage,
                       Redactor({words.begin(), words.end()}, {}).redact(problem) + "; see --help");
  }
  if (chosen == nullptr) {
    std::cerr << app.help();
    return exit_code::usage;
  }
  return takes_program ? chosen->execute_on({options_end + 1, words.end()}) : chosen->execute();
}

int dispatch_and_expire_outputs(int argc, char** argv) {
  int code = exit_code::ok;
  try {
    code = dispatch(argc, argv);
  } catch (const Stopped&) {
    code = exit_code::signal_base + stop_on_interrupt().signal();
  } catch (const CommandError& error) {
    expire_unsaved_outputs({error.exit_code(), error.what()});
    throw;
  } catch (const std::exception& error) {
    expire_unsaved_outputs({exit_code::unhealthy, error.what()});
    throw;
  }
  expire_unsaved_outputs({code});
  return code;
}

}  // namespace
}  // namespace cufault::cli

int main(int argc, char** argv) {
  return cufault::run_main("cufault",
                           [&] { return cufault::cli::dispatch_and_expire_outputs(argc, argv); });
}
