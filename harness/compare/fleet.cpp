#include <algorithm>

#include <cufault/base/text.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

/// A day before the fleet's median record, which one node's wrong clock cannot move.
std::optional<Time> day_before_most(Fleet& fleet) {
  std::vector<Time> times;
  for_each_gpu(fleet, [&](const FleetGpu& gpu) {
    for (const auto& [format, record] : gpu.records) {
      if (record.started) {
        times.push_back(*record.started);
      }
    }
  });
  std::ranges::sort(times);
  return times.empty() ? std::nullopt
                       : std::optional(times[times.size() / 2] - std::chrono::days(1));
}

/// A GPU's two records often have the same to say.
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

/// Says each once, with the nodes that it holds for.
void gather_caveats(Fleet& fleet) {
  std::map<std::string, std::set<std::string>> nodes_by_caveat;
  for (const auto& [name, node] : fleet.nodes) {
    for (const auto& [uuid, gpu] : node.gpus) {
      for (const std::string& caveat : gpu.caveats) {
        nodes_by_caveat[caveat].insert(name);
      }
    }
  }
  for (const auto& [caveat, nodes] : nodes_by_caveat) {
    fleet.warnings.push_back(concat(first_few({nodes.begin(), nodes.end()}), ": ", caveat));
  }
}

}  // namespace

Fleet judge_fleet(FleetRecords records, FleetRules rules) {
  const bool is_upgrade = rules.baseline || rules.nodes || rules.driver;
  const NodeList listed = rules.nodes.value_or(NodeList{});
  Fleet fleet = take_roster(std::move(records), listed);
  if (rules.nodes) {
    call_roll(fleet, listed);
  }
  compare_with_peers(fleet, rules.leeway.tolerance_percent);
  if (rules.baseline) {
    compare_with_past(fleet, take_roster(std::move(*rules.baseline), listed), rules.nodes,
                      rules.leeway);
  }
  if (is_upgrade && !rules.not_before) {
    rules.not_before = day_before_most(fleet);
  }
  check_records(fleet, rules);
  gather_caveats(fleet);
  std::ranges::move(warn_of_unused(rules.leeway.acceptances), std::back_inserter(fleet.warnings));
  conclude(fleet);
  return fleet;
}

}  // namespace cufault
