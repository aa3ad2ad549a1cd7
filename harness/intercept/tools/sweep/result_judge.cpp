#include "result_judge.hpp"

namespace cufault {

std::optional<ResultCheck> ResultJudge::judge(const SweepRun& run, const Rule& rule) {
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
    return ResultCheck{false, *difference};
  }

  // The missing results may have been computed on the CPU or lost, and that file would tell which.
  if (copies == CopyMatch::incomplete && expected_.has_uncompared_file()) {
    return std::nullopt;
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
  if (is_proven && copies == CopyMatch::incomplete && expected_.skips_varying_copy(run.results)) {
    return std::nullopt;  // Stable output cannot stand for results that vary.
  }
  if (is_proven) {
    return ResultCheck{true, "computed the same results"};
  }
  if (copies == CopyMatch::incomplete) {
    return ResultCheck{false, "did not copy its results to the host"};
  }
  return std::nullopt;
}

std::optional<std::string> ResultJudge::confirm(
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

bool ResultJudge::output_depends_on_copies() {
  if (!output_depends_on_copies_.has_value()) {
    const SweepRun run = rerun_({.corrupt_at = first_->results.all_copies.count});
    output_depends_on_copies_ = run.log.counters<ResultCounters>().refused_launches == 0 &&
                                !run.end.hung() && (!run.end.succeeded() || confirm([&] {
                                  return expected_.find_difference(run.results, false);
                                }));
  }
  return *output_depends_on_copies_;
}

}  // namespace cufault
