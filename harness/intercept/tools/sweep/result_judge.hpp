#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <cufault/sweep/expected_results.hpp>

#include "sweep_runner.hpp"

namespace cufault {

struct Comparison {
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
  std::optional<Comparison> judge(const SweepRun& run, const Rule& rule) {
    const std::scoped_lock lock(mutex_);
    // The copies would not show results that are in managed memory, that a graph copies, or that
    // an error has lost.
    const bool copies_show_all = rule.kind == CallKind::alloc &&
                                 first_->log.counters<SiteListCounters>().managed_bytes == 0 &&
                                 first_->log.counters<ResultCounters>().graph_launches == 0 &&
                                 follow_on_error(run, rule, first_->log) == 0;
    CopyMatch copies{};
    const auto difference = confirm([&]() -> std::optional<std::string> {
      copies = expected_.compare_copies(run.results);
      const bool results_are_known =
          copies == CopyMatch::same && copies_show_all && !expected_.has_varying_copies();
      auto in_output = expected_.find_difference(run.results, results_are_known);
      return !in_output && copies == CopyMatch::different ? "copied different bytes to the host"
                                                          : in_output;
    });
    if (difference) {
      return Comparison{false, *difference};
    }

    // The output is the same, which means something only if it shows the results.
    const bool is_proven = [&] {
      if (copies == CopyMatch::same) {
        return true;
      }
      if (first_->results.all_copies.count > 0) {
        return output_depends_on_copies();
      }
      return first_->log.counters<ResultCounters>().launches > 0 ? expected_.has_stable_data()
                                                                 : expected_.has_stable_output();
    }();
    if (is_proven) {
      return Comparison{true, "computed the same results"};
    }
    if (copies == CopyMatch::incomplete) {
      return Comparison{false, "did not copy its results to the host"};
    }
    return std::nullopt;
  }

 private:
  /// The first clean runs were close together, so a clock may have looked stable in them. A
  /// difference therefore counts only once a later clean run has not shown it.
  std::optional<std::string> confirm(
      const std::function<std::optional<std::string>()>& find_difference) {
    constexpr int max_reruns = 3;
    std::optional<std::string> difference = find_difference();
    for (int reruns = 0; reruns < max_reruns && difference && confirmed_.insert(*difference).second;
         ++reruns) {
      expected_.learn(rerun_({}).results);
      difference = find_difference();
    }
    return difference;
  }

  /// Tells a program that falls back to the CPU from one that prints the same whatever happens.
  bool output_depends_on_copies() {
    if (!output_depends_on_copies_.has_value()) {
      const SweepRun run = rerun_({.corrupt_at = first_->results.all_copies.count});
      output_depends_on_copies_ = run.log.counters<ResultCounters>().refused_launches == 0 &&
                                  !run.end.hung() && (!run.end.succeeded() || confirm([&] {
                                    return expected_.find_difference(run.results, false);
                                  }));
    }
    return *output_depends_on_copies_;
  }

  const SweepRun* first_;
  Rerun rerun_;
  std::mutex mutex_;
  ExpectedResults expected_;
  std::set<std::string> confirmed_;
  std::optional<bool> output_depends_on_copies_;
};

}  // namespace cufault
