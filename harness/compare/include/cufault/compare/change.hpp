#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <cufault/compare/stored_record.hpp>

namespace cufault {

/// From worst to mildest.
enum class ChangeKind {
  incomplete,
  xid,
  failed,
  undetected,
  missing,
  skipped,
  over_budget,
  slower,  ///< The last that is a regression.
  error,
  point,
  stickiness,
  verdict,
  fixed,
  faster,
  added,
  inconclusive,  ///< Not known to be a change: a result that is too noisy to judge.
};

constexpr auto names_of(ChangeKind /*tag*/) {
  return std::to_array<std::string_view>(
      {"incomplete", "xid", "failed", "undetected", "missing", "skipped", "over_budget", "slower",
       "error", "point", "aftermath", "verdict", "fixed", "faster", "added", "inconclusive"});
}

constexpr bool is_regression(ChangeKind kind) { return kind <= ChangeKind::slower; }

/// "Another error".
std::string_view heading_of(ChangeKind kind);

struct Change {
  ChangeKind kind = ChangeKind::error;
  std::optional<ResultKey> key{};  ///< None for a change of the whole run.
  std::string before{};
  std::string after{};
  std::string rerun{};
  bool differs_further = false;  ///< The point or the stickiness differs too, beyond the kind.
  bool may_be_old = false;       ///< A failure of the new record, whatever the old one had.
  std::optional<std::string> accepted{};  ///< The reason.
};

std::string title_of(const Change& change);

struct ResultChanges {
  std::vector<Change> changes{};  ///< By kind, and then by key.
  std::size_t compared = 0;       ///< The cases or benchmarks that ran on both sides.
  std::size_t passed = 0;    ///< The compared cases that pass now, or the times that were compared.
  std::size_t left_out = 0;  ///< The results of another shard, and those that `before` never tried.
};

/// What changed between two records of one format.
ResultChanges compare_results(const StoredRecord& before, const StoredRecord& after,
                              double tolerance_percent);

/// `slower`, `faster`, `inconclusive`, or nothing if the two times are the same.
std::optional<ChangeKind> compare_times(const Timing& before, const Timing& after,
                                        double tolerance_percent);

/// What is wrong with one record by itself, as changes without a `before`. `diff` and `fleet` both
/// report these, so a failure never passes because it is old, or common.
std::vector<Change> failures_in(const StoredRecord& record);

}  // namespace cufault
