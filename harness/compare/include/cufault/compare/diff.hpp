#pragma once

#include <array>
#include <string>
#include <vector>

#include <cufault/compare/accepted.hpp>
#include <cufault/compare/change.hpp>
#include <cufault/compare/warnings.hpp>

namespace cufault {

enum class DiffVerdict { same, not_compared, inconclusive, changed, regressed };

constexpr auto names_of(DiffVerdict /*tag*/) {
  return std::to_array<std::string_view>(
      {"same", "not_compared", "inconclusive", "changed", "regressed"});
}

struct Diff {
  StoredRecord before{};
  StoredRecord after{};
  DiffVerdict verdict = DiffVerdict::same;
  std::string headline{};
  int exit_code = 0;
  std::size_t compared = 0;
  std::size_t left_out = 0;
  std::vector<FactChange> environment{};
  std::vector<std::string> warnings{};
  std::vector<Change> changes{};  ///< By kind.
};

/// What does not count as a difference.
struct DiffOptions {
  double tolerance_percent = 0;
  std::vector<Acceptance> acceptances{};
};

/// Throws a CommandError if one record is of cases and the other of benchmarks.
Diff diff_records(const StoredRecord& before, const StoredRecord& after, DiffOptions options);

}  // namespace cufault
