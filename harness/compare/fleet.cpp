#include <algorithm>

#include <cufault/model/text.hpp>
#include <cufault/record/timestamp.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

void check_outcome(const StoredRecord& record, const std::vector<ResultKey>& accepted,
                   std::vector<Problem>& problems) {
  std::vector<std::string> failed;
  bool any_failed = false;
  for (const StoredResult& result : *record.results) {
    any_failed = any_failed || result.failed;
    if (result.failed && std::ranges::count(accepted, result.key) == 0) {
      failed.push_back(title_of(result.key));
    }
  }
  if (!failed.empty()) {
    problems.push_back({ProblemKind::failed, first_few(failed) + " failed"});
  }
  const auto xids = describe_unexpected(record.xids);
  if (xids) {
    problems.push_back({ProblemKind::xid, "it reported " + *xids});
  }
  const std::string its_record = concat("its ", name_of(record.format), " record ");
  if (!record.complete) {
    problems.push_back({ProblemKind::incomplete, its_record + "is incomplete. " + record.reason});
  } else if (record.exit_code != exit_code::ok && !any_failed && !xids) {
    problems.push_back({ProblemKind::failed, concat(its_record, "ends in exit ", record.exit_code,
                                                    ". ", record.reason)});
  } else if (std::ranges::all_of(*record.results, &StoredResult::skipped)) {
    problems.push_back({ProblemKind::failed, its_record + "tested nothing"});
  }
}

void check_driver(const StoredRecord& record, const std::string& wanted,
                  std::vector<Problem>& problems) {
  std::map<std::string, std::string> versions{{"libcuda", record.fact("libcuda")}};
  if (record.fact("driver_dir").empty()) {
    // After an upgrade without a reboot the module is still the old one.
    const std::string module = record.fact("kernel_module");
    versions.emplace(module.empty() ? "driver" : "kernel module",
                     module.empty() ? record.fact("driver") : module);
  }
  std::erase_if(versions, [](const auto& part) { return part.second.empty(); });
  std::vector<std::string> wrong;
  for (const auto& [part, version] : versions) {
    if (version != wanted && !version.starts_with(wanted + '.')) {
      wrong.push_back(concat("its ", part, " is ", version));
    }
  }
  if (versions.empty()) {
    wrong.emplace_back("its driver is unknown");
  }
  if (!wrong.empty()) {
    problems.push_back({ProblemKind::wrong_driver, concat(join(wrong, " and "), ", not ", wanted)});
  }
}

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

void check_records(Fleet& fleet, const FleetRules& rules, AcceptedFailures accepted) {
  const auto not_before =
      !rules.not_before && rules.baseline ? day_before_most(fleet) : rules.not_before;
  bool any_candidate = false;
  for_each_gpu(fleet, [&](FleetGpu& gpu) {
    for (const auto& [format, record] : gpu.records) {
      check_outcome(record, accepted[&record], gpu.problems);
      if (rules.driver) {
        check_driver(record, *rules.driver, gpu.problems);
      }
      if (not_before && record.started && *record.started < *not_before) {
        gpu.problems.push_back(
            {ProblemKind::stale, concat("its ", name_of(format), " record is from before ",
                                        utc_timestamp(*not_before), 'Z')});
      }
      any_candidate = any_candidate || !record.fact("driver_dir").empty();
    }
  });
  if (any_candidate) {
    fleet.warnings.emplace_back(driver_dir_caveat);
  }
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

/// What is wrong with the baseline itself leaves a node without a comparison that can be trusted.
void report_flaws_of(const Fleet& past, Fleet& fleet, const std::optional<NodeList>& nodes) {
  for (const auto& [name, node] : past.nodes) {
    std::vector<Problem> problems = node.problems;
    for (const auto& [uuid, gpu] : node.gpus) {
      problems.insert(problems.end(), gpu.problems.begin(), gpu.problems.end());
    }
    for (const auto& [kind, text] : problems) {
      const bool matters = kind != ProblemKind::missing_gpu &&
                           (!nodes || nodes->contains(name) || fleet.nodes.contains(name));
      if (matters) {
        fleet.nodes[name].problems.push_back({kind, "in the baseline, " + text});
      } else {
        fleet.warnings.push_back(concat("in the baseline of ", name, ", ", text));
      }
    }
  }
}

}  // namespace

Fleet judge_fleet(FleetRecords records, FleetRules rules) {
  const NodeList listed = rules.nodes.value_or(NodeList{});
  Fleet fleet = take_roster(std::move(records), listed);
  if (rules.nodes) {
    call_roll(fleet, listed);
  }
  compare_with_peers(fleet, rules.leeway.tolerance_percent);
  AcceptedFailures accepted;
  if (rules.baseline) {
    const Fleet past = take_roster(std::move(*rules.baseline), listed);
    accepted = compare_with_past(fleet, past, rules.nodes, rules.leeway);
    report_flaws_of(past, fleet, rules.nodes);
  }
  check_records(fleet, rules, std::move(accepted));
  std::ranges::move(warn_of_unused(rules.leeway.acceptances), std::back_inserter(fleet.warnings));
  conclude(fleet);
  return fleet;
}

}  // namespace cufault
