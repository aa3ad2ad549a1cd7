#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include <cufault/sweep/expected_results.hpp>

#include "sweep_runner.hpp"

namespace cufault {

struct RunVerdict {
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
  ResultJudge(const SweepRun& first, Rerun rerun);

  /// Not while judge() may be running.
  ExpectedResults& expected() { return expected_; }

  /// For a run that exited with 0. Nothing if no result is stable enough to tell by.
  std::optional<RunVerdict> judge(const SweepRun& run, CallKind failed_call);

 private:
  using Compare = std::function<std::optional<std::string>()>;

  std::optional<std::string> confirm(const Compare& find_difference);
  bool output_depends_on_copies();

  const SweepRun* first_;
  Rerun rerun_;
  std::mutex mutex_;
  ExpectedResults expected_;
  std::set<std::string> confirmed_;
  std::optional<bool> output_depends_on_copies_;
};

}  // namespace cufault
