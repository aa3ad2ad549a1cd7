// `list` and `show`, which differ only in how much they print of each case.

#include <cufault/machine/suites.hpp>
#include <cufault/run/listing.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

struct ListFlags {
  std::vector<std::string> globs;
  std::vector<std::string> suites;
  OutputOption json;
};

std::string case_pages(const std::vector<ListedCase>& cases) {
  std::vector<std::string> pages(cases.size());
  std::ranges::transform(cases, pages.begin(), case_page);
  return join(pages, "\n");
}

int list_command(const ListFlags& flags, decltype(&case_pages) text_of) {
  const auto json = open_output(flags.json);
  const auto cases = find_cases(locate_suites(flags.suites), flags.globs, stop_on_interrupt());
  const int code =
      save_or_print(json, [&] { return list_json(cases); }, text_of(cases), exit_code::ok);
  if (cases.empty() && code == exit_code::ok) {
    throw CommandError(exit_code::nothing_tested, "the suite has no cases");
  }
  return code;
}

}  // namespace

Completions complete_cases() {
  Completions completions;
  for (const ListedCase& each : find_cases(locate_suites({}), {}, stop_on_interrupt())) {
    completions.push_back(concat(each.info.name, '\t', one_line(each.info.mistake)));
  }
  return completions;
}

Subcommand add_list(CLI::App& app) {
  const auto flags = std::make_shared<ListFlags>();
  CLI::App& command = *app.add_subcommand("list", "List the fault cases. Needs no GPU or driver");
  command.add_option("GLOB", flags->globs, "Cases or families to list (default: all)");
  add_suite_option(command, flags->suites);
  add_json_option(command, flags->json);
  command.footer("Example:\n  cufault list 'memory/*'");
  return {.parser = &command,
          .execute = [flags] { return list_command(*flags, case_table); },
          .suite_completions = {{"GLOB", complete_cases}}};
}

Subcommand add_show(CLI::App& app) {
  const auto flags = std::make_shared<ListFlags>();
  CLI::App& command =
      *app.add_subcommand("show", "Show a case's mistake, expected error, fix and source line");
  command.add_option("CASE", flags->globs.emplace_back(), "The case's name, or a glob")->required();
  add_suite_option(command, flags->suites);
  add_json_option(command, flags->json);
  flags->json.format.name = "cufault-list";
  command.footer("Example:\n  cufault show labels/one_based");
  return {.parser = &command,
          .execute = [flags] { return list_command(*flags, case_pages); },
          .suite_completions = {{"CASE", complete_cases}}};
}

}  // namespace cufault::cli
