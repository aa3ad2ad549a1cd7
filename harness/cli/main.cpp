#include <algorithm>
#include <array>
#include <iostream>

#include <cufault/execute/suite_client.hpp>
#include <cufault/model/exit_code.hpp>
#include <cufault/model/text.hpp>
#include <cufault/record/version.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

int dispatch(int argc, char** argv) {
  CLI::App app("Breaks CUDA on purpose, and checks that each break is caught.", "cufault");
  app.set_version_flag("--version", concat("cufault ", version()));
  app.require_subcommand(0, 1);
  app.footer("Example:\n  cufault run --json run.json\n\nEach command has its own --help.");
  const std::array commands{add_run(app),  add_bench(app), add_list(app),  add_show(app),
                            add_diff(app), add_fleet(app), add_report(app)};
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    throw Refusal(exit_code::usage, concat(error.what(), "; see --help"));
  }

  const auto* const chosen =
      std::ranges::find_if(commands, [](const Subcommand& each) { return each.parser->parsed(); });
  if (chosen == commands.end()) {
    std::cerr << app.help();
    return exit_code::usage;
  }
  try {
    return chosen->execute();
  } catch (const Stopped&) {
    return exit_code::signal_base + stop_on_interrupt().signal();
  }
}

}  // namespace
}  // namespace cufault::cli

int main(int argc, char** argv) {
  return cufault::report_refusals("cufault", std::cerr,
                                  [&] { return cufault::cli::dispatch(argc, argv); });
}
