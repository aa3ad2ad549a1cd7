#include <algorithm>

#include <cufault/record/timestamp.hpp>

#include "fleet_checks.hpp"

namespace cufault {
namespace {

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
  if (record.complete && titles[ChangeKind::failed].empty() && record.timings.empty() &&
      std::ranges::none_of(*record.results, &StoredResult::passed)) {
    gpu.problems.push_back({ProblemKind::failed, "nothing in " + its_record(record) + "passed"});
  }
  add_problem(gpu, ProblemKind::failed, "it failed ", titles[ChangeKind::failed]);
  add_problem(gpu, ProblemKind::failed, "it is over the budget in ",
              titles[ChangeKind::over_budget]);
  add_problem(gpu, ProblemKind::inconclusive, "the overhead is too noisy to judge in ",
              titles[ChangeKind::inconclusive]);
}

/// Both parts count: after an upgrade without a reboot, the module is still the old one.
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

void check_age(const StoredRecord& record, Time not_before, Time now,
               std::vector<Problem>& problems) {
  constexpr std::chrono::minutes max_clock_skew(10);
  if (!record.started) {
    problems.push_back({ProblemKind::stale, its_record(record) + "does not say when it began"});
  } else if (*record.started < not_before) {
    problems.push_back({ProblemKind::stale,
                        concat(its_record(record), "is from before ", utc_timestamp(not_before))});
  } else if (*record.started > now + max_clock_skew) {
    problems.push_back(
        {ProblemKind::stale, its_record(record) + "is dated in the future, so its age is unknown"});
  }
}

}  // namespace

void check_records(Fleet& fleet, FleetRules& rules) {
  bool all_use_driver_dir = true;
  for_each_record(fleet, [&](const FleetGpu& /*gpu*/, const StoredRecord& record) {
    all_use_driver_dir = all_use_driver_dir && !record.fact("driver_dir").empty();
  });
  for_each_record(fleet, [&](FleetGpu& gpu, const StoredRecord& record) {
    check_results(record, rules.options.acceptances, gpu);
    if (rules.driver) {
      check_driver(record, *rules.driver, all_use_driver_dir, gpu);
    }
    if (rules.not_before) {
      check_age(record, *rules.not_before, rules.now, gpu.problems);
    }
    std::ranges::move(warnings_about(record), std::back_inserter(gpu.warnings));
  });
}

}  // namespace cufault
