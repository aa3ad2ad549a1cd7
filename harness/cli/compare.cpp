// `diff` and `fleet`, which compare stored records.

#include <iostream>

#include <cufault/compare/fleet.hpp>

#include "commands.hpp"

namespace cufault::cli {
namespace {

struct DiffFlags {
  std::string before;
  std::string after;
  DiffOptions options;
  OutputOption json;
  OutputOption markdown;
};

struct FleetFlags {
  std::vector<std::string> records;
  std::vector<std::string> baselines;
  FleetRules rules;
  OutputOption json;
};

/// A target for option_adder() that stores `read(path)`.
auto read_from_file(auto& target, auto read) {
  return [&target, read](auto /*flag*/, const std::string& path) { target = read(path); };
}

void add_diff_options(CLI::App& command, DiffOptions& options) {
  const auto option = option_adder(command);
  option("--accept", "FILE", read_from_file(options.acceptances, read_acceptances),
         "A JSON list of reviewed changes, which are shown but do not fail");
  option("--tolerance", "PCT", parsed(options.tolerance_percent, amount_value),
         "Ignore a time that has changed by less than this (default: 10)");
}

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
  console_beside(json, markdown) << diff_text(diff);
  return conclusion.exit_code;
}

FleetRecords read_baseline(const std::vector<std::string>& paths) {
  FleetRecords baseline = read_fleet(paths);
  const auto is_untested = [](const auto& record) { return is_untested_path(record.path); };
  std::erase_if(baseline.records, is_untested);
  std::erase_if(baseline.unread, is_untested);
  if (baseline.records.empty()) {
    throw CommandError(
        exit_code::usage,
        concat("--baseline '", first_few(paths), "' has no record",
               baseline.unread.empty() ? "" : ": " + baseline.unread.front().message));
  }
  return baseline;
}

int fleet_command(FleetFlags& flags) {
  // One missing path among others is a node that wrote nothing. If all are missing, it is a typo.
  std::error_code absent;
  if (std::ranges::none_of(flags.records,
                           [&](auto& path) { return std::filesystem::exists(path, absent); })) {
    throw UnusableFile(flags.records.front(), "there is no such file or folder");
  }
  const auto json = open_output(flags.json);
  std::ranges::transform(flags.records, flags.records.begin(), latest_record);
  FleetRecords records = read_fleet(flags.records);
  // Any readable record has another format, so only an empty one could be overwritten.
  for (const UnreadRecord& unread : records.unread) {
    refuse_overwriting(flags.json, {unread.path});
  }
  if (!flags.baselines.empty()) {
    for (const auto& unread : flags.rules.baseline.emplace(read_baseline(flags.baselines)).unread) {
      refuse_overwriting(flags.json, {unread.path});
    }
  }

  const Fleet fleet = judge_fleet(std::move(records), std::move(flags.rules));

  return save_and_print(
      json, [&] { return fleet_json(fleet); }, fleet_text(fleet), fleet.exit_code);
}

}  // namespace

Subcommand add_diff(CLI::App& app) {
  const auto flags = std::make_shared<DiffFlags>();
  CLI::App& command = *app.add_subcommand("diff", "Show what changed between two records");
  command.add_option("OLD", flags->before, "A record: what run or bench wrote with --json")
      ->required();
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

Subcommand add_fleet(CLI::App& app) {
  const auto flags = std::make_shared<FleetFlags>();
  FleetRules& rules = flags->rules;
  CLI::App& command =
      *app.add_subcommand("fleet", "Compare many GPUs with each other and with their baselines");
  const auto option = option_adder(command);
  command.add_option("RECORD", flags->records, "What run and bench wrote with --json, or folders")
      ->required();
  option("--baseline", "DIR", flags->baselines, "Earlier records of the same GPUs; may be repeated")
      ->allow_extra_args(false);
  option("--expect-driver", "VERSION", parsed(rules.driver, driver_version_value),
         "The driver that every node must have, such as 595.45.04 or 595");
  option("--nodes", "FILE", read_from_file(rules.nodes, read_node_list),
         "The nodes that must have records, one per line");
  option("--max-age", "HOURS", parsed(rules.max_age_hours, amount_value),
         "Report an older record as stale");
  add_diff_options(command, rules.options);
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault fleet records/
  cufault fleet after/ --baseline before/ --expect-driver 595.45.04 --nodes nodes.txt

Exit codes:
  0 every node is healthy   1 a node has a problem   2 bad usage   3 no records)");
  return {.parser = &command, .execute = [flags] { return fleet_command(*flags); }};
}

}  // namespace cufault::cli
