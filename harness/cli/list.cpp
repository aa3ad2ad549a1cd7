#include <memory>

#include <cufault/machine/suites.hpp>
#include <cufault/run/case_text.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct ListArguments {
  std::vector<std::string> globs;
  std::vector<std::string> suites;
  std::optional<std::string> json;
};

int list(const ListArguments& arguments, const StopFlag& stop) {
  const auto json = open_output(arguments.json);
  const auto cases = find_cases(locate_suites(arguments.suites), arguments.globs, stop);
  print_cases(cases, case_table(cases), json);
  if (cases.empty()) {
    throw CommandError(exit_code::nothing_tested, "the suite has no cases");
  }
  return exit_code::ok;
}

}  // namespace

Subcommand add_list(CLI::App& app) {
  const auto arguments = std::make_shared<ListArguments>();
  CLI::App& command = *app.add_subcommand("list", "List the cases. Needs no GPU or driver");
  command.add_option("GLOB", arguments->globs, "Cases or families to list (default: all)");
  add_suite_option(command, arguments->suites);
  add_json_option(command, arguments->json);
  command.footer("Example:\n  cufault list 'memory/*'");
  return {.parser = &command,
          .execute = [arguments] { return list(*arguments, stop_on_interrupt()); },
          .suite_offers = {{"GLOB", offer_cases}}};
}

}  // namespace cufault::cli
