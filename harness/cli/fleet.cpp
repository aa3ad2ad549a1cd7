#include <algorithm>
#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/compare/fleet.hpp>
#include <cufault/compare/read_record.hpp>

#include "commands.hpp"
#include "diff_flags.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

struct FleetFlags {
  std::vector<std::string> records;
  std::vector<std::string> baselines;
  FleetRules rules;
  OutputOption json;
};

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

Subcommand add_fleet(CLI::App& app) {
  const auto flags = std::make_shared<FleetFlags>();
  FleetRules& rules = flags->rules;
  CLI::App& command =
      *app.add_subcommand("fleet", "Compare many GPUs with each other and with their baselines");
  const auto option = option_adder(command);
  command
      .add_option("RECORD", flags->records,
                  "JSON records from run, bench and trace, or folders of records")
      ->required();
  option("--baseline", "DIR", flags->baselines, "Earlier records of the same GPUs; may be repeated")
      ->allow_extra_args(false);
  option("--expect-driver", "VERSION", parsed(rules.driver, driver_version_value),
         "The driver that every node must have, such as 595.45.04 or 595");
  option("--nodes", "FILE", read_from_file(rules.nodes, read_node_list),
         "The nodes that must have records, one per line");
  option("--max-age", "HOURS", parsed(rules.max_age_hours, amount_value),
         "Report records older than this as stale");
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
