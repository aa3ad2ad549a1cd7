#include <memory>
#include <ostream>
#include <string>

#include <cufault/compare/diff.hpp>
#include <cufault/compare/read_record.hpp>

#include "commands.hpp"
#include "diff_flags.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct DiffFlags {
  std::string before;
  std::string after;
  DiffOptions options;
  OutputOption json;
  OutputOption markdown;
};

int diff_command(const DiffFlags& flags) {
  const auto json = open_output(flags.json, {flags.before, flags.after});
  const auto markdown = open_output(flags.markdown, {flags.before, flags.after});
  const StoredRecord before = read_record(flags.before);
  const std::string after = latest_record(flags.after);
  if (after != flags.after) {
    warn("'", flags.after, "' is out of date: a later run tested nothing, and left '", after, "'");
  }

  const Diff diff = diff_records(before, read_record(after), flags.options);

  Conclusion conclusion{diff.exit_code};
  save(json, [&] { return diff_json(diff); }, conclusion);
  save(markdown, [&] { return diff_markdown(diff); }, conclusion);
  console_stream(json, markdown) << diff_text(diff);
  return conclusion.exit_code;
}

}  // namespace

Subcommand add_diff(CLI::App& app) {
  const auto flags = std::make_shared<DiffFlags>();
  CLI::App& command = *app.add_subcommand("diff", "Show what changed between two records");
  command.add_option("OLD", flags->before, "A JSON record from run, bench or trace")->required();
  command.add_option("NEW", flags->after, "A later record of the same command")->required();
  add_diff_options(command, flags->options);
  add_json_option(command, flags->json);
  add_output_option(command, flags->markdown, "--markdown", Syntax::markdown, "Markdown");
  command.footer(R"(Examples:
  cufault diff before.json after.json
  cufault diff baseline.json run.json --accept accepted.json --markdown comment.md

Exit codes:
  0 same   1 changed, regressed or still failing   2 bad usage or a bad record
  3 nothing to compare, nothing passed, or too noisy to tell)");
  return {.parser = &command, .execute = [flags] { return diff_command(*flags); }};
}

}  // namespace cufault::cli
