#include <algorithm>

#include <cufault/base/text.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

/// A day before the fleet's median record, which one node's wrong clock cannot move.
std::optional<Time> day_before_median(Fleet& fleet) {
  std::vector<Time> times;
  for_each_record(fleet, [&](const FleetGpu& /*gpu*/, const StoredRecord& record) {
    if (record.started) {
      times.push_back(*record.started);
    }
  });
  std::ranges::sort(times);
  return times.empty() ? std::nullopt
                       : std::optional(times[times.size() / 2] - std::chrono::days(1));
}

/// A GPU's two records often have the same problem.
void sort_problems(std::vector<Problem>& problems) {
  std::ranges::sort(problems);
  problems.erase(std::ranges::unique(problems).begin(), problems.end());
}

void conclude(Fleet& fleet) {
  FleetTally& tally = fleet.tally;
  std::vector<std::string> bad_nodes;
  for (auto& [name, node] : fleet.nodes) {
    sort_problems(node.problems);
    if (!node.ok()) {
      bad_nodes.push_back(name);
    }
  }
  for_each_gpu(fleet, [&](FleetGpu& gpu) {
    sort_problems(gpu.problems);
    ++tally.gpus;
    tally.bad_gpus += gpu.ok() ? 0U : 1U;
  });
  tally.nodes = fleet.nodes.size();
  tally.bad_nodes = bad_nodes.size();
  if (tally.nodes == 0) {
    fleet.exit_code = exit_code::nothing_tested;
    fleet.headline = "empty: there is no record";
  } else if (bad_nodes.empty()) {
    fleet.headline =
        concat("ok: ", count_of(tally.gpus, "GPU"), " on ", count_of(tally.nodes, "node"));
  } else {
    fleet.exit_code = exit_code::finding;
    fleet.headline = concat("not ok: ", tally.bad_nodes, " of ", count_of(tally.nodes, "node"),
                            " (", first_few(bad_nodes, 5), ')');
  }
}

/// Lists each of the GPUs' warnings once, with its nodes.
void gather_warnings(Fleet& fleet) {
  std::map<std::string, std::set<std::string>> nodes_by_warning;
  for (const auto& [name, node] : fleet.nodes) {
    for (const auto& [uuid, gpu] : node.gpus) {
      for (const std::string& warning : gpu.warnings) {
        nodes_by_warning[warning].insert(name);
      }
    }
  }
  for (const auto& [warning, nodes] : nodes_by_warning) {
    fleet.warnings.push_back(concat(first_few({nodes.begin(), nodes.end()}), ": ", warning));
  }
}

}  // namespace

Fleet judge_fleet(FleetRecords records, FleetRules rules) {
  const bool is_upgrade = rules.baseline || rules.nodes || rules.driver;
  const NodeList listed = rules.nodes.value_or(NodeList{});
  Fleet fleet = take_inventory(std::move(records), listed);
  find_shared_uuids(fleet);
  if (rules.nodes) {
    check_node_list(fleet, listed);
  }
  compare_with_peers(fleet, rules.options.tolerance_percent);
  if (rules.baseline) {
    compare_with_baseline(fleet, take_inventory(std::move(*rules.baseline), listed), rules.nodes,
                          rules.options);
  }
  if (is_upgrade && !rules.not_before) {
    rules.not_before = day_before_median(fleet);
  }
  check_records(fleet, rules);
  gather_warnings(fleet);
  std::ranges::move(warn_of_unused(rules.options.acceptances), std::back_inserter(fleet.warnings));
  conclude(fleet);
  return fleet;
}

}  // namespace cufault
