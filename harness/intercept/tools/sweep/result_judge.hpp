#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <cufault/sweep/expected_results.hpp>
#include <cufault/sweep/site_result.hpp>
#include <cufault/sweep/sweep_runner.hpp>

namespace cufault {

struct ResultCheck {
  bool is_right = false;
  std::string reason{};  ///< "wrote a different out.csv (line 3)".
};

/// Decides whether a faulted run computed what the clean runs did. It makes further runs when the
/// answer depends on them.
class ResultJudge {
 public:
  /// Runs the program with no CUDA call failing.
  using Rerun = std::function<SweepRun(const ResultWatchSettings&)>;

  /// `first` must outlive this object.
  ResultJudge(const SweepRun& first, Rerun rerun)
      : first_(&first), rerun_(std::move(rerun)), expected_(first.results) {}

  /// Not safe while judge() may be running.
  ExpectedResults& expected() { return expected_; }

  /// For a run that exited with 0. Nothing if no result is stable enough to tell by.
  std::optional<ResultCheck> judge(const SweepRun& run, const Rule& rule);

 private:
  /// The first clean runs were close together, so a clock may have looked stable in them. A
  /// difference therefore counts only once a later clean run has not shown it.
  std::optional<std::string> confirm(
      const std::function<std::optional<std::string>()>& find_difference);

  /// Tells a program that falls back to the CPU from one that prints the same whatever happens.
  bool output_depends_on_copies();

  const SweepRun* first_;
  Rerun rerun_;
  std::mutex mutex_;
  ExpectedResults expected_;
  std::set<std::string> confirmed_;
  std::optional<bool> output_depends_on_copies_;
};

}  // namespace cufault
