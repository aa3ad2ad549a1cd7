#include <algorithm>
#include <iostream>
#include <memory>

#include <cufault/compare/json.hpp>
#include <cufault/model/number.hpp>
#include <cufault/output/fleet_text.hpp>

#include "leeway.hpp"
#include "outputs.hpp"

namespace cufault::cli {
namespace {

// Wider than diff's: here a false alarm has as many chances as there are GPUs.
constexpr int usual_tolerance = 25;

struct FleetFlags {
  std::vector<std::string> records;
  std::optional<std::string> baseline;
  std::optional<std::string> driver;
  std::optional<std::string> nodes;
  std::optional<std::string> max_age;
  LeewayFlags leeway;
  std::optional<std::string> json;
};

FleetRecords read_baseline(const std::string& path) {
  FleetRecords baseline = read_fleet({path});
  if (baseline.records.empty()) {
    throw Refusal(exit_code::usage,
                  concat("--baseline '", path, "' has no record",
                         baseline.unread.empty() ? "" : ": " + baseline.unread.front().message));
  }
  return baseline;
}

FleetRules to_rules(const FleetFlags& flags) {
  FleetRules rules{.driver = flags.driver, .leeway = to_leeway(flags.leeway)};
  const auto is_number = [](const std::string& part) {
    return parse_number<unsigned>(part).has_value();
  };
  if (flags.driver && !std::ranges::all_of(split(*flags.driver + '.', '.'), is_number)) {
    refuse_value("--expect-driver", "a version such as 595.45.04, or its start", *flags.driver);
  }
  if (flags.max_age) {
    const std::chrono::duration<double, std::ratio<3600>> hours(
        amount_value("--max-age", *flags.max_age));
    rules.not_before =
        std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now() - hours);
  }
  if (flags.nodes) {
    rules.nodes = read_node_list(*flags.nodes);
  }
  if (flags.baseline) {
    rules.baseline = read_baseline(*flags.baseline);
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
  refuse_overwriting(flags.json, {flags.nodes.value_or(""), flags.leeway.accept.value_or("")});
  const auto json = open_output(flags.json);
  FleetRules rules = to_rules(flags);
  FleetRecords records = read_fleet(flags.records);
  refuse_overwriting(flags.json, paths_in(records));
  if (rules.baseline) {
    refuse_overwriting(flags.json, paths_in(*rules.baseline));
  }

  const Fleet fleet = judge_fleet(std::move(records), std::move(rules));

  Conclusion conclusion{fleet.exit_code};
  save(json, [&] { return fleet_json(fleet); }, conclusion);
  (is_standard_output(json) ? std::cerr : std::cout) << fleet_text(fleet);
  return conclusion.exit_code;
}

}  // namespace

Subcommand add_fleet(CLI::App& app) {
  const auto flags = std::make_shared<FleetFlags>();
  CLI::App& command =
      *app.add_subcommand("fleet", "Compare many GPUs with each other and with their own past");
  const auto option = option_adder(command);
  command.add_option("RECORD", flags->records, "Records of run and bench, or folders of them")
      ->required();
  option("--baseline", "DIR", flags->baseline, "Earlier records of the same GPUs");
  option("--expect-driver", "VERSION", flags->driver, "The driver that every node must have");
  option("--nodes", "FILE", flags->nodes, "The nodes that must have records, one a line");
  option("--max-age", "HOURS", flags->max_age, "An older record is stale");
  add_leeway_options(command, flags->leeway, usual_tolerance);
  add_json_option(command, flags->json);
  command.footer(R"(Examples:
  cufault fleet records/
  cufault fleet after/ --baseline before/ --expect-driver 595.45.04 --nodes nodes.txt

Exit codes:
  0 every node is well   1 one is not, or its record is bad   2 bad usage   3 no records)");
  return {.parser = &command, .execute = [flags] { return fleet_command(*flags); }};
}

}  // namespace cufault::cli
