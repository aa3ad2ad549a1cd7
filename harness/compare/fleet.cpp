// The checks of each record by itself, and the fleet's verdict.

#include <cufault/record/timestamp.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

auto records_of(const Fleet& fleet) {
  return gpus_of(fleet) | std::views::transform(&FleetGpu::records) | std::views::join |
         std::views::values;
}

std::string its_record(const StoredRecord& record) {
  return concat("its ", name_of(record.format), " record ");
}

ProblemKind problem_kind_of(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::incomplete: return ProblemKind::incomplete;
    case ChangeKind::xid: return ProblemKind::xid;
    case ChangeKind::inconclusive: return ProblemKind::inconclusive;
    default: return ProblemKind::failed;
  }
}

void check_results(const StoredRecord& record, std::vector<Acceptance>& acceptances,
                   FleetGpu& gpu) {
  std::vector<Change> failures = failures_in(record);
  accept(failures, acceptances);
  std::erase_if(failures, [](const Change& each) { return each.accepted.has_value(); });
  std::map<ChangeKind, std::vector<std::string>> titles;
  for (const Change& failure : failures) {
    if (failure.key) {
      titles[failure.kind].push_back(title_of(failure));
    } else {
      gpu.problems.push_back(
          {problem_kind_of(failure.kind), concat(its_record(record), "says: ", failure.after)});
    }
  }
  if (record.complete && record.format != Format::trace && titles[ChangeKind::failed].empty() &&
      record.timings.empty() && std::ranges::none_of(*record.results, &StoredResult::passed)) {
    gpu.problems.push_back({ProblemKind::failed, "nothing in " + its_record(record) + "passed"});
  }
  add_problem(gpu, ProblemKind::failed, "it failed ", titles[ChangeKind::failed]);
  add_problem(gpu, ProblemKind::failed, "it is over the budget in ",
              titles[ChangeKind::over_budget]);
  add_problem(gpu, ProblemKind::inconclusive, "the overhead is too noisy to judge in ",
              titles[ChangeKind::inconclusive]);
}

/// Both parts count: after an upgrade without a reboot, the module is still the old version.
void check_driver(const StoredRecord& record, const std::string& wanted, bool libcuda_only,
                  FleetGpu& gpu) {
  std::map<std::string, std::string> parts{{"libcuda", record.fact("libcuda")}};
  if (!libcuda_only) {
    parts.emplace("kernel module", record.module_version());
  }
  std::vector<std::string> wrong;
  bool any_known = false;
  for (const auto& [part, version] : parts) {
    any_known = any_known || !version.empty();
    if (version.empty()) {
      gpu.warnings.push_back(concat("the version of the ", part, " is unknown"));
    } else if (version != wanted && !version.starts_with(wanted + '.')) {
      wrong.push_back(concat("its ", part, " is ", version));
    }
  }
  if (!any_known) {
    wrong.emplace_back("its driver is unknown");
  }
  if (!wrong.empty()) {
    gpu.problems.push_back(
        {ProblemKind::wrong_driver, concat(join(wrong, " and "), ", not ", wanted)});
  }
}

void check_age(const StoredRecord& record, Time not_before, Time now, FleetGpu& gpu) {
  constexpr std::chrono::minutes max_clock_skew(10);
  const auto add = [&](const std::string& cause) {
    gpu.problems.push_back({ProblemKind::stale, its_record(record) + cause});
  };
  if (!record.started) {
    add("does not say when it began");
  } else if (*record.started < not_before) {
    add("is from before " + utc_timestamp(not_before));
  } else if (*record.started > now + max_clock_skew) {
    add("is dated in the future, so its age is unknown");
  }
}

/// The time before which a record is stale, if age matters. In an upgrade it defaults to a day
/// before the median record, which one node's wrong clock cannot move.
std::optional<Time> oldest_allowed(const Fleet& fleet, const FleetRules& rules, Time now) {
  if (rules.max_age_hours) {
    return floor<std::chrono::seconds>(now - (*rules.max_age_hours * std::chrono::hours(1)));
  }
  std::vector<Time> times;
  for (const StoredRecord& record : records_of(fleet)) {
    if (record.started && (rules.baseline || rules.nodes || rules.driver)) {
      times.push_back(*record.started);
    }
  }
  std::ranges::sort(times);
  return times.empty() ? std::nullopt
                       : std::optional(times[times.size() / 2] - std::chrono::days(1));
}

void check_records(Fleet& fleet, FleetRules& rules) {
  const Time now = floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const std::optional<Time> not_before = oldest_allowed(fleet, rules, now);
  const bool all_use_driver_dir = std::ranges::none_of(
      records_of(fleet),
      [](const StoredRecord& record) { return record.fact("driver_dir").empty(); });
  for (FleetGpu& gpu : gpus_of(fleet)) {
    for (const auto& [format, record] : gpu.records) {
      check_results(record, rules.options.acceptances, gpu);
      if (rules.driver) {
        check_driver(record, *rules.driver, all_use_driver_dir, gpu);
      }
      if (not_before) {
        check_age(record, *not_before, now, gpu);
      }
      std::ranges::move(warnings_about(record), std::back_inserter(gpu.warnings));
    }
  }
}

/// Lists each of the GPUs' warnings once, with its nodes.
void gather_warnings(Fleet& fleet) {
  std::map<std::string, std::set<std::string>> nodes_by_warning;
  for (const FleetGpu& gpu : gpus_of(fleet)) {
    for (const std::string& warning : gpu.warnings) {
      nodes_by_warning[warning].insert(gpu.node);
    }
  }
  for (const auto& [warning, nodes] : nodes_by_warning) {
    fleet.warnings.push_back(concat(first_few({nodes.begin(), nodes.end()}), ": ", warning));
  }
}

/// A GPU's two records often have the same problem.
void sort_and_deduplicate(std::vector<Problem>& problems) {
  std::ranges::sort(problems);
  problems.erase(std::ranges::unique(problems).begin(), problems.end());
}

std::size_t count_known_bugs(const Fleet& fleet) {
  std::set<const StoredResults*> seen;
  std::set<ResultKey> cases;
  for (const StoredRecord& record : records_of(fleet)) {
    if (!seen.insert(record.results.get()).second) {
      continue;
    }
    for (const StoredResult& result : *record.results) {
      if (result.shows_known_bug()) {
        cases.insert(result.key);
      }
    }
  }
  return cases.size();
}

void conclude(Fleet& fleet) {
  std::size_t gpus = 0;
  std::vector<std::string> bad_nodes;
  for (auto& [name, node] : fleet.nodes) {
    sort_and_deduplicate(node.problems);
    for (auto& [uuid, gpu] : node.gpus) {
      sort_and_deduplicate(gpu.problems);
      ++gpus;
    }
    if (!node.ok()) {
      bad_nodes.push_back(name);
    }
  }
  const std::string nodes = count_of(fleet.nodes.size(), "node");
  if (fleet.nodes.empty()) {
    fleet.exit_code = exit_code::nothing_tested;
    fleet.headline = "empty: there is no record";
  } else if (bad_nodes.empty()) {
    fleet.headline = concat("ok: ", count_of(gpus, "GPU"), " on ", nodes);
  } else {
    fleet.exit_code = exit_code::finding;
    fleet.headline =
        concat("not ok: ", bad_nodes.size(), " of ", nodes, " (", first_few(bad_nodes, 5), ')');
  }
  fleet.known_bugs = count_known_bugs(fleet);
  if (fleet.known_bugs > 0) {
    fleet.headline += concat("; ", count_of(fleet.known_bugs, "known bug"), " present");
  }
}

}  // namespace

Fleet judge_fleet(FleetRecords records, FleetRules rules) {
  const NodeList listed = rules.nodes.value_or(NodeList{});
  Fleet fleet = take_inventory(std::move(records), listed);
  if (rules.nodes) {
    check_node_list(fleet, listed);
  }
  compare_with_peers(fleet, rules.options.tolerance_percent);
  compare_traces_of_peers(fleet, rules.options.acceptances);
  if (rules.baseline) {
    compare_with_baseline(fleet, take_inventory(std::move(*rules.baseline), listed), rules);
  }
  check_records(fleet, rules);
  gather_warnings(fleet);
  std::ranges::move(unused_entry_warnings(rules.options.acceptances),
                    std::back_inserter(fleet.warnings));
  conclude(fleet);
  return fleet;
}

}  // namespace cufault
