#include <memory>

#include <cufault/base/text.hpp>
#include <cufault/machine/suites.hpp>
#include <cufault/run/listing.hpp>

#include "commands.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct ShowArguments {
  std::string name;
  std::vector<std::string> suites;
  OutputOption json;
};

int show(const ShowArguments& arguments, const StopFlag& stop) {
  const auto json = open_output(arguments.json);
  const auto cases = find_cases(locate_suites(arguments.suites), {arguments.name}, stop);
  std::vector<std::string> pages(cases.size());
  std::ranges::transform(cases, pages.begin(), case_page);
  return save_or_print(json, [&] { return list_json(cases); }, join(pages, "\n"), exit_code::ok);
}

}  // namespace

Subcommand add_show(CLI::App& app) {
  const auto arguments = std::make_shared<ShowArguments>();
  CLI::App& command =
      *app.add_subcommand("show", "Show a case's mistake, expectation, remedy and source line");
  command.add_option("CASE", arguments->name, "The case's name, or a glob")->required();
  add_suite_option(command, arguments->suites);
  add_json_option(command, arguments->json);
  arguments->json.format.name = "cufault-list";
  command.footer("Example:\n  cufault show labels/one_based");
  return {.parser = &command,
          .execute = [arguments] { return show(*arguments, stop_on_interrupt()); },
          .suite_completions = {{"CASE", complete_cases}}};
}

}  // namespace cufault::cli
