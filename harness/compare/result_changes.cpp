#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/compare/change.hpp>

#include "stored_trace.hpp"

namespace cufault {
namespace {

bool allows(const std::vector<std::string>& chosen, const std::string& name) {
  return chosen.empty() || std::ranges::count(chosen, name) > 0;
}

/// The results of `other` that `selection` would not have run.
std::set<ResultKey> left_out_by(const StoredSelection& selection, const StoredRecord& other) {
  std::set<ResultKey> with_variant;
  for (const Timing& timing : other.timings) {
    if (allows(selection.variants, timing.variant)) {
      with_variant.insert({timing.key.suite, timing.key.name});
    }
  }
  const Shard shard = selection.shard.value_or(Shard{});
  const Shard other_shard = other.selection.shard.value_or(Shard{});
  // A case's place among the shards is known only from a list that has all of them.
  const bool has_whole_list = other_shard.count == 1 && (other.selection.globs.empty() ||
                                                         other.selection.globs == selection.globs);
  const auto is_in_shard = [&](std::size_t position) {
    return has_whole_list ? in_shard(shard, position) : shard.count == 1 || shard == other_shard;
  };
  std::map<ResultKey, std::size_t> positions;
  std::set<ResultKey> left_out;
  for (const StoredResult& result : *other.results) {
    const auto& [suite, name, detector] = result.key;
    const bool selected =
        is_selected(selection.globs, name) &&
        is_in_shard(positions.emplace(ResultKey{suite, name}, positions.size()).first->second) &&
        allows(selection.detectors, detector) &&
        (selection.variants.empty() || with_variant.contains(result.key));
    if (!selected) {
      left_out.insert(result.key);
    }
  }
  return left_out;
}

std::optional<ChangeKind> kind_of_change(const StoredObservation& before,
                                         const StoredObservation& after) {
  if (before.detected && !after.detected) {
    return ChangeKind::undetected;
  }
  if (before.failure != after.failure) {
    return ChangeKind::error;
  }
  if (before.place != after.place) {
    return ChangeKind::point;
  }
  return before.sticky != after.sticky ? std::optional(ChangeKind::stickiness) : std::nullopt;
}

std::optional<ChangeKind> kind_of_change(const StoredResult& before, const StoredResult& after) {
  // The GPU did the same, and only the catalogue changed: it no longer says that CUDA documents
  // what it expects.
  if (before.verdict.starts_with("wrong_") && after.verdict == "unconfirmed" &&
      before.observed == after.observed) {
    return std::nullopt;
  }
  if (after.failed && !before.failed && after.verdict != before.verdict) {
    return ChangeKind::failed;
  }
  if (before.skipped() != after.skipped()) {
    return after.skipped() ? ChangeKind::skipped : ChangeKind::added;
  }
  if (before.failed && !after.failed && after.verdict != before.verdict) {
    return ChangeKind::fixed;
  }
  if (before.answers.bug_present != after.answers.bug_present) {
    const ChangeKind kind = after.answers.bug_present ? ChangeKind::known_bug : ChangeKind::fixed;
    return after.failed ? ChangeKind::error : kind;
  }
  if (const auto kind = kind_of_change(before.observed.value_or(StoredObservation{}),
                                       after.observed.value_or(StoredObservation{}))) {
    return kind;
  }
  return before.verdict != after.verdict ? std::optional(ChangeKind::verdict) : std::nullopt;
}

bool also_differs_otherwise(ChangeKind kind, const StoredResult& before,
                            const StoredResult& after) {
  const StoredObservation old = before.observed.value_or(StoredObservation{});
  const StoredObservation now = after.observed.value_or(StoredObservation{});
  return (kind == ChangeKind::error && old.place != now.place) ||
         ((kind == ChangeKind::error || kind == ChangeKind::point) && old.sticky != now.sticky);
}

/// Empty unless both sides name their software, and it differs.
std::string software_change(const StoredAnswers& before, const StoredAnswers& after) {
  const bool differs =
      !before.software.empty() && !after.software.empty() && before.software != after.software;
  return differs ? concat(before.software, " -> ", after.software) : "";
}

template <class Result>
using Pairs = std::map<ResultKey, std::pair<const Result*, const Result*>>;

/// By key, with null for the side that lacks it.
template <class Result>
Pairs<Result> pair_up(const auto& before, const auto& after) {
  Pairs<Result> pairs;
  for (const Result& result : before) {
    pairs[result.key].first = &result;
  }
  for (const Result& result : after) {
    pairs[result.key].second = &result;
  }
  return pairs;
}

bool is_slower(const Interval& time, const Interval& than, double tolerance_percent) {
  return time.low > than.high * (1 + (tolerance_percent / 100));
}

class Comparer {
 public:
  Comparer(const StoredRecord& before, const StoredRecord& after)
      : before_(&before), after_(&after) {}

  void compare_verdicts() {
    StoredSelection selection = after_->selection;
    const std::set<ResultKey> dropped = left_out_by(selection, *before_);
    // Other shards run what a shard leaves out, but what a glob leaves out is lost coverage.
    selection.shard.reset();
    const std::set<ResultKey> lost = left_out_by(selection, *before_);
    const std::set<ResultKey> newly_selected = left_out_by(before_->selection, *after_);
    for (const auto& [key, pair] : pair_up<StoredResult>(*before_->results, *after_->results)) {
      const auto [before, after] = pair;
      if (before != nullptr && after != nullptr) {
        compare(*before, *after);
      } else if (after != nullptr && after->failed) {
        add(ChangeKind::failed, key, not_in_the_record, describe(*after));
      } else if (before != nullptr && lost.contains(key)) {
        add(ChangeKind::missing, key, describe(*before), "not selected");
      } else if (dropped.contains(key) || newly_selected.contains(key) ||
                 (before == nullptr && !before_->complete)) {
        ++found_.left_out;
      } else if (after != nullptr) {
        add(ChangeKind::added, key, not_in_the_record, describe(*after));
      } else if (before != nullptr) {
        add(ChangeKind::missing, key, describe(*before), not_in_the_record);
      }
    }
  }

  /// Only of the benchmarks that compare_verdicts() found measured on both sides.
  void compare_timings(double tolerance_percent) {
    for (const auto& [key, pair] : pair_up<Timing>(before_->timings, after_->timings)) {
      const auto [before, after] = pair;
      if (!measured_on_both_sides_.contains({key.suite, key.name})) {
        continue;
      }
      if (before != nullptr && after != nullptr) {
        compare(*before, *after, tolerance_percent);
      } else if (before != nullptr) {
        add(ChangeKind::missing, key, describe_time(before->microseconds), not_in_the_record);
      } else if (after != nullptr && allows(before_->selection.variants, after->variant)) {
        add(ChangeKind::added, key, not_in_the_record, describe_time(after->microseconds));
      }
    }
  }

  ResultChanges finish() && {
    sort_changes(found_.changes);
    return std::move(found_);
  }

 private:
  void compare(const StoredResult& before, const StoredResult& after) {
    if (const auto kind = kind_of_change(before, after)) {
      add(*kind, after.key, describe(before), describe(after));
      found_.changes.back().also_differs_otherwise = also_differs_otherwise(*kind, before, after);
      if (before.passed() && after.passed() &&
          before.answers.bug_present != after.answers.bug_present) {
        found_.changes.back().software = software_change(before.answers, after.answers);
      }
    }
    if (before.skipped() || after.skipped()) {
      return;
    }
    for (Change& change : compare_values(before, after)) {
      change.rerun = rerun_command(*after_, after.key);
      change.software = software_change(before.answers, after.answers);
      found_.changes.push_back(std::move(change));
    }
    ++found_.compared;
    found_.known_bugs += before.shows_known_bug() && after.shows_known_bug() ? 1U : 0U;
    found_.passed += after.passed() ? 1U : 0U;
    if (after_->format == Format::bench && !before.failed && !after.failed) {
      measured_on_both_sides_.insert(after.key);
    }
  }

  void compare(const Timing& before, const Timing& after, double tolerance_percent) {
    ++found_.passed;
    if (const auto kind = compare_times(before, after, tolerance_percent)) {
      add(*kind, after.key, describe_time(before.microseconds),
          fmt::format("{}, {:+.0f}%", describe_time(after.microseconds),
                      100 * ((after.microseconds.median / before.microseconds.median) - 1)));
    }
  }

  void add(ChangeKind kind, const ResultKey& key, std::string before, std::string after) {
    found_.changes.push_back(
        {kind, key, std::move(before), std::move(after), rerun_command(*after_, key)});
  }

  const StoredRecord* before_;
  const StoredRecord* after_;
  std::set<ResultKey> measured_on_both_sides_;
  ResultChanges found_;
};

}  // namespace

std::optional<ChangeKind> compare_times(const Timing& before, const Timing& after,
                                        double tolerance_percent) {
  // Single processes on one H100 differed by up to 21%, which this and the default tolerance cover.
  constexpr double process_noise_percent = 15;
  const bool misses_process_noise =
      after.host_bound && std::min(before.processes, after.processes) < min_processes_for_interval;
  // On a shared host, the intervals of a pageable copy lay up to 13% apart within five minutes.
  const double drift_percent = after.drifts ? 10 : 0;
  const double allowed =
      tolerance_percent + (misses_process_noise ? process_noise_percent : drift_percent);
  const Interval& old = before.microseconds;
  const Interval& now = after.microseconds;
  if (is_slower(now, old, allowed)) {
    return ChangeKind::slower;
  }
  if (is_slower(old, now, allowed)) {
    return ChangeKind::faster;
  }
  const double limit = 1 + (tolerance_percent / 100);
  const bool looks_slower = now.median / old.median > limit + (process_noise_percent / 100);
  const bool may_have_doubled = now.high / old.low > limit + 1;
  return looks_slower || may_have_doubled ? std::optional(ChangeKind::inconclusive) : std::nullopt;
}

ResultChanges compare_results(const StoredRecord& before, const StoredRecord& after,
                              double tolerance_percent) {
  if (after.format == Format::trace) {
    return compare_trace_records(before, after);
  }
  Comparer comparer(before, after);
  comparer.compare_verdicts();
  comparer.compare_timings(tolerance_percent);
  return std::move(comparer).finish();
}

}  // namespace cufault
