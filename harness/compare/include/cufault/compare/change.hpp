#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <cufault/compare/stored_record.hpp>
#include <cufault/trace/difference.hpp>

namespace cufault {

/// From worst to mildest.
enum class ChangeKind {
  incomplete,
  xid,
  failed,
  known_bug,
  undetected,
  missing,
  skipped,
  over_budget,
  slower,  ///< The last that is a regression.
  value,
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
  return std::to_array<std::string_view>({"incomplete", "xid", "failed", "known_bug", "undetected",
                                          "missing", "skipped", "over_budget", "slower", "value",
                                          "error", "point", "aftermath", "verdict", "fixed",
                                          "faster", "added", "inconclusive"});
}

constexpr bool is_regression(ChangeKind kind) { return kind <= ChangeKind::slower; }

/// "Another error".
std::string_view heading_of(ChangeKind kind);

inline constexpr const char* not_in_the_record = "not in the record";

/// A value of a case. A side that did not measure it has no text.
struct ValueChange {
  std::string name{};
  std::optional<std::string> before{};
  std::optional<std::string> after{};

  auto operator<=>(const ValueChange&) const = default;
};

/// One side of a value: "name = text".
std::string describe_value(const std::string& name, const std::optional<std::string>& text);

struct Change {
  ChangeKind kind = ChangeKind::error;
  std::optional<ResultKey> key{};  ///< None for a change of the whole run.
  std::string before{};
  std::string after{};
  std::string rerun{};
  bool also_differs_otherwise = false;    ///< The point or the stickiness has changed too.
  bool is_own_failure = false;            ///< From failures_in(): the old record may have it too.
  std::optional<std::string> accepted{};  ///< The reason.
  std::vector<ValueChange> values{};      ///< All of them. `before` and `after` name the first few.
  /// "ptxas 13.0 -> ptxas 13.2", if the answers that differ came from different software.
  std::string software{};
};

/// The change of those values, of which there is at least one.
Change with_values(Change change, std::vector<ValueChange> values);

/// At most three changes: the values that moved, those that vanished, and those that are new.
std::vector<Change> compare_values(const StoredResult& before, const StoredResult& after);

std::string title_of(const Change& change);

/// By kind, and then by key.
void sort_changes(std::vector<Change>& changes);

/// Sorted changes, split by kind.
std::vector<std::span<const Change>> by_kind(const std::vector<Change>& changes);

/// "Fails (failed): 2 regressions", "Another error (error): 3 changes, 1 accepted".
std::string section_title(std::span<const Change> changes);

struct ResultChanges {
  std::vector<Change> changes{};  ///< Sorted.
  std::size_t compared = 0;       ///< The cases or benchmarks that ran on both sides.
  std::size_t passed = 0;    ///< The compared cases that pass now, or the times that were compared.
  std::size_t left_out = 0;  ///< The results of another shard, and those that `before` never tried.
  std::size_t known_bugs = 0;  ///< Those that are present on both sides.
  std::optional<TraceDiff> trace{};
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

/// A change that someone has reviewed. A member that is empty matches anything.
struct Acceptance {
  std::string glob{};
  ChangeKind kind = ChangeKind::error;
  std::string suite{};
  std::string detector{};
  std::string before{};  ///< Whole words of the change's text, as is `after`.
  std::string after{};
  std::string reason{};
  bool used = false;
};

/// Throws UnusableFile.
std::vector<Acceptance> read_acceptances(const std::string& path);

/// Gives each change the reason of the first entry that matches it, and marks the matching entries.
/// If entries match only some of a change's values, those become a change of their own.
void accept(std::vector<Change>& changes, std::vector<Acceptance>& acceptances);

/// A warning for each entry that has matched nothing.
std::vector<std::string> unused_entry_warnings(const std::vector<Acceptance>& acceptances);

}  // namespace cufault
