#include <algorithm>
#include <map>
#include <set>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/compare/diff.hpp>

namespace cufault {
namespace {

/// What the old record has in place of a failure of the new record.
std::string old_side_of(const Change& failure, const StoredRecord& before) {
  if (failure.kind == ChangeKind::incomplete) {
    return "complete";
  }
  if (failure.kind == ChangeKind::xid) {
    return describe(before.xids);
  }
  if (!failure.key) {
    return concat("exit ", before.exit_code);
  }
  if (failure.kind == ChangeKind::failed) {
    return "did not fail";
  }
  return before.facts.contains("budget") ? "not over " + before.fact("budget") : "no budget";
}

/// Adds the failures of `after` that are not among the changes yet, because they are of the whole
/// run or `before` has them too. An incomplete `before` counts as well.
void add_failures(std::vector<Change>& changes, const StoredRecord& before,
                  const StoredRecord& after) {
  using Identity = std::pair<ChangeKind, std::optional<ResultKey>>;
  std::map<Identity, std::string> old_failures;
  for (const Change& failure : failures_in(before)) {
    old_failures[{failure.kind, failure.key}] = failure.after;
  }
  std::set<Identity> listed;
  for (const Change& change : changes) {
    listed.emplace(change.kind, change.key);
  }
  for (Change& failure : failures_in(after)) {
    if (const Identity identity{failure.kind, failure.key}; !listed.contains(identity)) {
      const auto old = old_failures.find(identity);
      failure.before = old != old_failures.end() ? old->second : old_side_of(failure, before);
      changes.push_back(std::move(failure));
    }
  }
  if (!before.complete && after.complete) {
    changes.push_back(
        {ChangeKind::incomplete, {}, old_failures[{ChangeKind::incomplete, {}}], "complete"});
  }
  sort_changes(changes);
}

std::string describe_changes(const Diff& diff, std::size_t count) {
  return diff.trace && diff.trace->difference ? one_line(diff.trace->difference->finding.message)
                                              : count_of(count, "change");
}

void conclude(Diff& diff) {
  std::size_t accepted = 0;
  std::size_t regressions = 0;
  std::size_t inconclusive = 0;
  for (const Change& change : diff.changes) {
    accepted += change.accepted ? 1U : 0U;
    regressions += !change.accepted && is_regression(change.kind) ? 1U : 0U;
    inconclusive += !change.accepted && change.kind == ChangeKind::inconclusive ? 1U : 0U;
  }
  const std::size_t others = diff.changes.size() - accepted - regressions - inconclusive;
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
    set(DiffVerdict::changed, exit_code::finding, "changed: ", describe_changes(diff, others));
  } else if (diff.compared == 0) {
    set(DiffVerdict::not_compared, exit_code::nothing_tested,
        "not compared: nothing ran on both sides");
  } else if (diff.after.exit_code != exit_code::ok && diff.after.fact("gpu").empty()) {
    set(DiffVerdict::not_compared, exit_code::nothing_tested,
        "not compared: neither run had a GPU");
  } else if (diff.passed == 0) {
    set(DiffVerdict::not_compared, exit_code::nothing_tested,
        "not compared: nothing that ran on both sides passed");
  } else if (inconclusive > 0) {
    set(DiffVerdict::inconclusive, exit_code::nothing_tested, "inconclusive: cannot judge ",
        count_of(inconclusive, "result"));
  } else {
    set(DiffVerdict::same, exit_code::ok,
        accepted > 0 ? "same: no change but those accepted" : "same: no change");
  }
  diff.headline += concat(
      " (", count_of(diff.compared, noun_for(diff.after.format)), " compared",
      accepted > 0 ? concat(", ", count_of(accepted, "change"), " accepted") : "",
      diff.left_out > 0 ? concat(", ", diff.left_out, " left out") : "",
      diff.known_bugs > 0 ? concat(", ", count_of(diff.known_bugs, "known bug"), " still present")
                          : "",
      ')');
}

}  // namespace

Diff diff_records(const StoredRecord& before, const StoredRecord& after, DiffOptions options) {
  if (before.format != after.format) {
    throw CommandError(exit_code::usage, concat("'", before.path, "' is a ", name_of(before.format),
                                                " and '", after.path, "' a ", name_of(after.format),
                                                ", which cannot be compared"));
  }
  Diff diff{compare_results(before, after, options.tolerance_percent), before, after};
  add_failures(diff.changes, before, after);
  accept(diff.changes, options.acceptances);
  diff.environment = compare_environments(before, after);
  diff.warnings = warnings_about(before, after);
  if (diff.trace) {
    std::ranges::copy(diff.trace->warnings, std::back_inserter(diff.warnings));
  }
  std::ranges::move(warnings_about(after), std::back_inserter(diff.warnings));
  std::ranges::move(unused_entry_warnings(options.acceptances), std::back_inserter(diff.warnings));
  conclude(diff);
  return diff;
}

}  // namespace cufault
