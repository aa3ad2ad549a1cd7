#include <memory>

#include <cufault/machine/suites.hpp>
#include <cufault/run/listing.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct ListArguments {
  std::vector<std::string> globs;
  std::vector<std::string> suites;
  OutputOption json;
};

int list(const ListArguments& arguments, const StopFlag& stop) {
  const auto json = open_output(arguments.json);
  const auto cases = find_cases(locate_suites(arguments.suites), arguments.globs, stop);
  const int code =
      save_or_print(json, [&] { return list_json(cases); }, case_table(cases), exit_code::ok);
  if (cases.empty() && code == exit_code::ok) {
    throw CommandError(exit_code::nothing_tested, "the suite has no cases");
  }
  return code;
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
          .suite_completions = {{"GLOB", complete_cases}}};
}

}  // namespace cufault::cli
