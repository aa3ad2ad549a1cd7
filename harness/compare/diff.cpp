#include <algorithm>
#include <set>

#include <cufault/compare/diff.hpp>
#include <cufault/model/exit_code.hpp>
#include <cufault/model/text.hpp>

namespace cufault {
namespace {

/// Without their counts, which depend on timing.
std::string xid_numbers(const Xids& xids) {
  std::vector<std::string> numbers(xids.seen.size());
  std::ranges::transform(xids.seen, numbers.begin(), [](auto seen) { return concat(seen.xid); });
  return numbers.empty() && xids.source != XidSource::unknown ? "none" : join(numbers, ", ");
}

std::string build_of(const StoredRecord& record, const std::string& suite) {
  constexpr std::size_t enough_digits = 12;
  const auto found = record.suites.find(suite);
  return found == record.suites.end() ? "" : found->second.build.substr(0, enough_digits);
}

std::vector<FactChange> compare_environments(const StoredRecord& before,
                                             const StoredRecord& after) {
  std::vector<std::string> names(fact_names.begin(), fact_names.end());
  std::set<std::string> settings;
  for (const StoredRecord* record : {&before, &after}) {
    for (const auto& [name, value] : record->facts) {
      if (name.starts_with("CUDA_")) {
        settings.insert(name);
      }
    }
  }
  names.insert(names.end(), settings.begin(), settings.end());
  std::vector<FactChange> facts(names.size());
  std::ranges::transform(names, facts.begin(), [&](const std::string& name) {
    return FactChange{name, before.fact(name), after.fact(name)};
  });
  for (const auto& [name, suite] : after.suites) {
    facts.push_back({"build of " + name, build_of(before, name), build_of(after, name)});
  }
  facts.push_back({"selection", describe(before.selection), describe(after.selection)});
  facts.push_back({"xids", xid_numbers(before.xids), xid_numbers(after.xids)});
  std::erase_if(facts, [](const FactChange& fact) { return fact.before == fact.after; });
  return facts;
}

bool builds_differ(const StoredRecord& before, const StoredRecord& after) {
  const auto differs = [](const std::string& one, const std::string& other) {
    return !one.empty() && !other.empty() && one != other;
  };
  return differs(before.fact("runtime"), after.fact("runtime")) ||
         differs(before.fact("cufault"), after.fact("cufault")) ||
         std::ranges::any_of(after.suites, [&](const auto& suite) {
           return differs(build_of(before, suite.first), build_of(after, suite.first));
         });
}

std::vector<std::string> warnings_about(const StoredRecord& before, const StoredRecord& after) {
  std::vector<std::string> warnings;
  if (builds_differ(before, after)) {
    warnings.emplace_back(
        "the suite's build differs, so a change may be its doing and not the driver's");
  }
  if (!after.fact("driver_dir").empty() || !before.fact("driver_dir").empty()) {
    warnings.emplace_back(driver_dir_caveat);
  }
  if (before.fact("gpu") != after.fact("gpu")) {
    warnings.emplace_back("the records are not of the same model of GPU");
  } else if (after.fact("gpu").empty()) {
    warnings.emplace_back("neither record was made on a GPU");
  } else if (after.format == Format::bench && before.fact("uuid") != after.fact("uuid")) {
    warnings.emplace_back("the times are of two different GPUs");
  }
  return warnings;
}

std::vector<Change> changes_of_whole_run(const StoredRecord& before, const StoredRecord& after) {
  const auto ending = [](const StoredRecord& record) {
    return record.complete ? "complete"
                           : concat("incomplete", record.reason.empty() ? "" : ": ", record.reason);
  };
  std::vector<Change> changes;
  if (!before.complete || !after.complete) {
    changes.push_back({ChangeKind::incomplete, {}, ending(before), ending(after)});
  }
  if (const auto unexpected = describe_unexpected(after.xids)) {
    changes.push_back({ChangeKind::xid, {}, describe(before.xids), *unexpected});
  }
  return changes;
}

std::size_t count_unaccepted(const std::vector<Change>& changes, bool regressions) {
  return static_cast<std::size_t>(std::ranges::count_if(changes, [&](const Change& change) {
    return !change.accepted && is_regression(change.kind) == regressions;
  }));
}

void conclude(Diff& diff) {
  const std::size_t regressions = count_unaccepted(diff.changes, /*regressions=*/true);
  const std::size_t others = count_unaccepted(diff.changes, /*regressions=*/false);
  const std::size_t accepted = diff.changes.size() - regressions - others;
  const auto set = [&](DiffVerdict verdict, int code, const auto&... words) {
    diff.verdict = verdict;
    diff.exit_code = code;
    diff.headline = concat(words...);
  };
  if (regressions > 0) {
    set(DiffVerdict::regressed, exit_code::finding,
        "regressed: ", count_of(regressions, "regression"),
        others > 0 ? " and " + count_of(others, "other change") : "");
  } else if (others > 0) {
    set(DiffVerdict::changed, exit_code::finding, "changed: ", count_of(others, "change"));
  } else if (diff.compared == 0) {
    set(DiffVerdict::not_compared, exit_code::nothing_tested,
        "not compared: nothing ran on both sides");
  } else if (diff.after.exit_code == exit_code::nothing_tested && diff.after.fact("gpu").empty()) {
    set(DiffVerdict::not_compared, exit_code::nothing_tested,
        "not compared: neither run had a GPU");
  } else {
    set(DiffVerdict::same, exit_code::ok,
        accepted > 0 ? "same: no change but those accepted" : "same: no change");
  }
  diff.headline += concat(
      " (", count_of(diff.compared, noun_for(diff.after.format)), " compared",
      accepted > 0 ? concat(", ", count_of(accepted, "change"), " accepted") : "",
      diff.left_out > 0 ? concat(", ", diff.left_out, " not selected on one side") : "", ')');
}

}  // namespace

Diff diff_records(const StoredRecord& before, const StoredRecord& after, Leeway leeway) {
  if (before.format != after.format) {
    throw Refusal(exit_code::usage,
                  concat("'", before.path, "' is a ", name_of(before.format), " and '", after.path,
                         "' a ", name_of(after.format), ", which cannot be compared"));
  }
  ResultChanges found = compare_results(before, after, leeway.tolerance_percent);
  accept(found.changes, leeway.acceptances);

  Diff diff{before, after};
  diff.compared = found.compared;
  diff.left_out = found.left_out;
  diff.environment = compare_environments(before, after);
  diff.changes = changes_of_whole_run(before, after);
  std::ranges::move(found.changes, std::back_inserter(diff.changes));
  diff.warnings = warnings_about(before, after);
  if (found.still_failing > 0) {
    diff.warnings.push_back(
        concat(count_of(found.still_failing, noun_for(after.format)), " failed on both sides"));
  }
  std::ranges::move(warn_of_unused(leeway.acceptances), std::back_inserter(diff.warnings));
  conclude(diff);
  return diff;
}

}  // namespace cufault
