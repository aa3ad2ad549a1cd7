#include <algorithm>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/compare/diff.hpp>

namespace cufault {
namespace {

std::vector<std::string> warnings_about(const StoredRecord& before, const StoredRecord& after,
                                        const ResultChanges& found) {
  std::vector<std::string> warnings = caveats_of(before, after);
  std::ranges::move(caveats_of(after), std::back_inserter(warnings));
  if (found.still_failing > 0) {
    warnings.push_back(
        concat(count_of(found.still_failing, noun_for(after.format)), " failed on both sides"));
  }
  if (after.complete && after.exit_code != exit_code::ok && !after.reason.empty()) {
    warnings.push_back(concat("the new run ended in exit ", after.exit_code, ": ", after.reason));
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

void conclude(Diff& diff) {
  std::size_t accepted = 0;
  std::size_t regressions = 0;
  std::size_t noisy = 0;
  for (const Change& change : diff.changes) {
    accepted += change.accepted ? 1U : 0U;
    regressions += !change.accepted && is_regression(change.kind) ? 1U : 0U;
    noisy += !change.accepted && change.kind == ChangeKind::inconclusive ? 1U : 0U;
  }
  const std::size_t others = diff.changes.size() - accepted - regressions - noisy;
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
  } else if (noisy > 0) {
    set(DiffVerdict::inconclusive, exit_code::nothing_tested,
        "inconclusive: ", count_of(noisy, "time"),
        " too noisy to compare; raise --processes, or use an idle node");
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
  diff.headline +=
      concat(" (", count_of(diff.compared, noun_for(diff.after.format)), " compared",
             accepted > 0 ? concat(", ", count_of(accepted, "change"), " accepted") : "",
             diff.left_out > 0 ? concat(", ", diff.left_out, " left out") : "", ')');
}

}  // namespace

Diff diff_records(const StoredRecord& before, const StoredRecord& after, Leeway leeway) {
  if (before.format != after.format) {
    throw CommandError(exit_code::usage, concat("'", before.path, "' is a ", name_of(before.format),
                                                " and '", after.path, "' a ", name_of(after.format),
                                                ", which cannot be compared"));
  }
  ResultChanges found = compare_results(before, after, leeway.tolerance_percent);
  accept(found.changes, leeway.acceptances);

  Diff diff{before, after};
  diff.compared = found.compared;
  diff.left_out = found.left_out;
  diff.environment = compare_environments(before, after);
  diff.changes = changes_of_whole_run(before, after);
  std::ranges::move(found.changes, std::back_inserter(diff.changes));
  diff.warnings = warnings_about(before, after, found);
  std::ranges::move(warn_of_unused(leeway.acceptances), std::back_inserter(diff.warnings));
  conclude(diff);
  return diff;
}

}  // namespace cufault
