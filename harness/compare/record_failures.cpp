#include <algorithm>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/compare/change.hpp>

namespace cufault {

std::vector<Change> failures_in(const StoredRecord& record) {
  std::vector<Change> failures;
  const auto add = [&](ChangeKind kind, const std::optional<ResultKey>& key, std::string text) {
    failures.push_back({.kind = kind,
                        .key = key,
                        .after = std::move(text),
                        .rerun = key ? rerun_command(record, *key) : "",
                        .may_be_old = true});
  };
  const std::string reason = record.reason.empty() ? "" : ": " + record.reason;
  if (!record.complete) {
    add(ChangeKind::incomplete, {}, "incomplete" + reason);
  }
  if (const auto unexpected = describe_unexpected(record.xids)) {
    add(ChangeKind::xid, {}, *unexpected);
  }
  for (const StoredResult& result : *record.results) {
    if (result.failed) {
      add(ChangeKind::failed, result.key, describe(result));
    }
  }
  const auto skips = std::ranges::count_if(*record.results, &StoredResult::skipped);
  if (record.max_skips && skips > *record.max_skips) {
    add(ChangeKind::failed, {}, concat(skips, " skipped, with --max-skips ", *record.max_skips));
  }
  for (const auto& [key, is_over] : record.overheads_not_within_budget) {
    add(is_over ? ChangeKind::over_budget : ChangeKind::inconclusive, key,
        concat(is_over ? "over " : "too noisy to judge against ", record.fact("budget")));
  }
  // A later release may fail a run for a reason that this one does not know.
  if (failures.empty() && record.exit_code != exit_code::ok) {
    add(record.exit_code == exit_code::nothing_tested ? ChangeKind::inconclusive
                                                      : ChangeKind::failed,
        {}, concat("exit ", record.exit_code, reason));
  }
  return failures;
}

}  // namespace cufault
