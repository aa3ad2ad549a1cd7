#include <algorithm>
#include <memory>

#include <cufault/base/flag_values.hpp>
#include <cufault/compare/output.hpp>

#include "diff_flags.hpp"
#include "outputs.hpp"
#include "untested.hpp"

namespace cufault::cli {
namespace {

struct FleetFlags {
  std::vector<std::string> records;
  std::vector<std::string> baselines;
  std::optional<std::string> driver;
  std::optional<std::string> nodes;
  std::optional<std::string> max_age;
  DiffOptionFlags options;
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

/// One missing path among others is a node that wrote nothing. If all are missing, it is a typo.
void require_any_to_exist(const std::vector<std::string>& paths) {
  std::error_code absent;
  if (std::ranges::none_of(paths,
                           [&](auto& path) { return std::filesystem::exists(path, absent); })) {
    throw UnusableFile(paths.front(), "there is no such file or folder");
  }
}

FleetRules to_rules(const FleetFlags& flags) {
  FleetRules rules{.options = to_diff_options(flags.options)};
  if (flags.driver) {
    rules.driver = driver_version_value("--expect-driver", *flags.driver);
  }
  if (flags.max_age) {
    const std::chrono::duration<double, std::ratio<3600>> hours(
        amount_value("--max-age", *flags.max_age));
    rules.not_before = std::chrono::floor<std::chrono::seconds>(rules.now - hours);
  }
  if (flags.nodes) {
    rules.nodes = read_node_list(*flags.nodes);
  }
  if (!flags.baselines.empty()) {
    rules.baseline = read_baseline(flags.baselines);
  }
  return rules;
}

std::vector<std::string> paths_in(const FleetRecords& fleet) {
  std::vector<std::string> paths(fleet.records.size());
  std::ranges::transform(fleet.records, paths.begin(), &StoredRecord::path);
  for (const UnreadRecord& unread : fleet.unread) {
    paths.push_back(unread.path);
  }
  return paths;
}

int fleet_command(const FleetFlags& flags) {
  refuse_overwriting(flags.json, {flags.nodes.value_or(""), flags.options.accept.value_or("")});
  require_any_to_exist(flags.records);
  const auto json = open_output(flags.json);
  FleetRules rules = to_rules(flags);
  std::vector<std::string> latest(flags.records.size());
  std::ranges::transform(flags.records, latest.begin(), latest_record);
  FleetRecords records = read_fleet(latest);
  refuse_overwriting(flags.json, paths_in(records));
  if (rules.baseline) {
    refuse_overwriting(flags.json, paths_in(*rules.baseline));
  }

  const Fleet fleet = judge_fleet(std::move(records), std::move(rules));

  Conclusion conclusion{fleet.exit_code};
  save(json, [&] { return fleet_json(fleet); }, conclusion);
  console_beside(json) << fleet_text(fleet);
  return conclusion.exit_code;
}

}  // namespace

Subcommand add_fleet(CLI::App& app) {
  const auto flags = std::make_shared<FleetFlags>();
  CLI::App& command =
      *app.add_subcommand("fleet", "Compare many GPUs with each other and with their baselines");
  const auto option = option_adder(command);
  command.add_option("RECORD", flags->records, "Records of run and bench, or folders of them")
      ->required();
  option("--baseline", "DIR", flags->baselines, "Earlier records of the same GPUs; may be repeated")
      ->allow_extra_args(false);
  option("--expect-driver", "VERSION", flags->driver, "The driver that every node must have");
  option("--nodes", "FILE", flags->nodes, "The nodes that must have records, one a line");
  option("--max-age", "HOURS", flags->max_age, "An older record is stale");
  add_diff_options(command, flags->options);
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault fleet records/
  cufault fleet after/ --baseline before/ --expect-driver 595.45.04 --nodes nodes.txt

Exit codes:
  0 every node is healthy   1 a node has a problem   2 bad usage   3 no records)");
  return {.parser = &command, .execute = [flags] { return fleet_command(*flags); }};
}

}  // namespace cufault::cli
