#pragma once

#include <array>
#include <string>
#include <vector>

#include <cufault/compare/change.hpp>

namespace cufault {

/// Empty text stands for a fact that the record does not have.
struct FactChange {
  std::string name;
  std::string before;
  std::string after;
};

std::vector<FactChange> compare_environments(const StoredRecord& before, const StoredRecord& after);

/// Facts that do not affect a verdict, but limit how far it can be trusted.
std::vector<std::string> warnings_about(const StoredRecord& record);

/// The warnings about comparing the two records, besides each record's own.
std::vector<std::string> warnings_about(const StoredRecord& before, const StoredRecord& after);

enum class DiffVerdict { same, not_compared, inconclusive, changed, regressed };

constexpr auto names_of(DiffVerdict /*tag*/) {
  return std::to_array<std::string_view>(
      {"same", "not_compared", "inconclusive", "changed", "regressed"});
}

struct Diff : ResultChanges {
  StoredRecord before{};
  StoredRecord after{};
  DiffVerdict verdict = DiffVerdict::same;
  std::string headline{};
  int exit_code = 0;
  std::vector<FactChange> environment{};
  std::vector<std::string> warnings{};
};

/// What does not count as a difference.
struct DiffOptions {
  double tolerance_percent = 10;
  std::vector<Acceptance> acceptances{};
};

/// Throws a CommandError if one record is of cases and the other of benchmarks.
Diff diff_records(const StoredRecord& before, const StoredRecord& after, DiffOptions options);

/// The verdict, what differs in the environment, and the changes by kind.
std::string diff_text(const Diff& diff);

/// The same as GitHub's Markdown, short enough for a comment on a pull request.
std::string diff_markdown(const Diff& diff);

/// A "cufault-diff" document.
std::string diff_json(const Diff& diff);

}  // namespace cufault
