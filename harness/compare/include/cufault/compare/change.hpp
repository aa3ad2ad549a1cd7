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
  slower,  ///< The last that is a regression.
  error,
  point,
  aftermath,
  verdict,
  fixed,
  faster,
  added,
  inconclusive,  ///< Not known to be a change: a time that is too noisy to compare.
};

constexpr auto names_of(ChangeKind /*tag*/) {
  return std::to_array<std::string_view>({"incomplete", "xid", "failed", "undetected", "missing",
                                          "skipped", "slower", "error", "point", "aftermath",
                                          "verdict", "fixed", "faster", "added", "inconclusive"});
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
  bool has_more = false;  ///< The point or the aftermath differs too, which the kind does not say.
  std::optional<std::string> accepted{};  ///< The reason.
};

std::string title_of(const Change& change);

struct ResultChanges {
  std::vector<Change> changes{};  ///< By kind, and then by key.
  std::size_t compared = 0;       ///< The cases or benchmarks that ran on both sides.
  std::size_t left_out = 0;       ///< Those of another shard, and those that `before` never tried.
  std::size_t still_failing = 0;
};

/// What changed between two records of one format.
ResultChanges compare_results(const StoredRecord& before, const StoredRecord& after,
                              double tolerance_percent);

/// Whether `time`'s interval lies above the other by more than the tolerance.
constexpr bool is_slower(const Interval& time, const Interval& than, double tolerance_percent) {
  return time.low > than.high * (1 + (tolerance_percent / 100));
}

}  // namespace cufault
