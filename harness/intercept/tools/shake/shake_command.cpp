#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/shake/shake_command.hpp>
#include <cufault/sweep/sweep_runner.hpp>
#include <cufault/system/host.hpp>

namespace cufault {
namespace {

Json run_json(const RunSummary& run) {
  return {{"perturbation", name_of(run.perturbation.kind)},
          {"description", run.perturbation.describe()},
          {"seed", site_id_text(run.perturbation.seed())},
          {"outcome", run.outcome},
          {"seconds", to_thousandths(run.seconds)}};
}

class ShakeRuns {
 public:
  ShakeRuns(const ShakeOptions& options, std::ostream& console, const StopFlag& stop)
      : options_(&options),
        console_(&console),
        stop_(&stop),
        program_(options.command),
        redactor_(options.command, own_environment()),
        runner_(program_, {.isolates_files = options.isolates_files}, redactor_, stop),
        timeout_(options.timeout) {}

  ToolRecord execute() && {
    const auto start = std::chrono::steady_clock::now();
    ToolRecord record{program_.new_record()};
    int number = 0;
    ShakeOutcome outcome = investigate(
        options_->policy,
        [this](const ShimPlan& plan, const Perturbation& made) { return run(plan, made); },
        [&](const RunSummary& each) {
          *console_ << one_line(fmt::format("[{:>2}] {:<45} {:5.1f} s  {}", ++number,
                                            each.perturbation.describe(), each.seconds,
                                            each.outcome))
                    << std::endl;  // NOLINT(performance-avoid-endl): it shows progress.
        });
    record.notes = std::move(outcome.notes);
    if (first_) {
      std::ranges::copy(commit_files(*first_), std::back_inserter(record.notes));
      record.end = first_->end;
      record.gpu = first_->log.gpu ? assess(*first_->log.gpu) : record.gpu;
    }
    add_report(record, report_of(outcome));
    record.conclusion = conclude_if_cut_short(stop_->signal(), {}).value_or(record.conclusion);
    record.complete = stop_->signal() == 0 && record.conclusion.exit_code != exit_code::unhealthy;
    record.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
    return record;
  }

 private:
  ObservedRun run(const ShimPlan& plan, const Perturbation& perturbation) {
    const bool shows_output =
        options_->policy.seed == perturbation.seed() && !std::exchange(has_shown_output_, true);
    const auto run =
        std::make_shared<SweepRun>(runner_.run(plan, timeout_, shows_output ? console_ : nullptr));
    const bool is_first = !first_;
    first_ = is_first ? run : first_;
    if (run->end.ending == ProcessStatus::stopped) {
      throw CommandError(exit_code::nothing_tested, "Interrupted.");
    }
    if (const auto hang = find_gpu_hang(*run); hang || !run->log.errors.empty()) {
      throw CommandError(exit_code::unhealthy, concat("With ", perturbation.describe(), ", ",
                                                      hang ? *hang : run->log.errors.front(), "."));
    }
    for (const auto& gap : {conclude_if_unreached(*run), conclude_if_no_gpu(run->log)}) {
      if (gap) {
        throw CommandError(gap->exit_code, gap->reason);
      }
    }
    if (is_first) {
      require_usable(*run);
      constexpr double min_seconds = 60;  // More than an operation may be held.
      timeout_ = timeout_.value_or(Seconds(std::ceil(min_seconds + (10 * run->end.seconds))));
    }
    return {run->end, run->log, run->folder->folder(),
            run->end.succeeded() ? std::optional(run->results) : std::nullopt, run};
  }

  static void require_usable(const SweepRun& first) {
    if (first.log.gpu && first.log.gpu->mps) {
      throw CommandError(
          exit_code::nothing_tested,
          "Nothing was tested: under MPS, a fault of the program would reach other clients.");
    }
    if (!first.end.succeeded() && first.log.counters<TraceCounters>().kernel_fault == 0) {
      throw CommandError(exit_code::finding,
                         concat("With nothing changed, the program ", first.end.text,
                                last_line_note(first.end.errors), "."));
    }
    if (const auto left_running = conclude_if_left_running(first)) {
      throw CommandError(left_running->exit_code, left_running->reason);
    }
  }

  [[nodiscard]] std::string replay_command(std::uint64_t seed) const {
    std::vector<std::string> words{own_arguments().front(), "shake", "--seed", site_id_text(seed)};
    if (options_->policy.nan) {
      words.insert(words.end(), {"--nan", nan_text(*options_->policy.nan)});
    }
    if (!options_->isolates_files) {
      words.emplace_back("--no-isolation");
    }
    return concat(shell_command(words), " -- ", redactor_.shell_line());
  }

  [[nodiscard]] ToolReport report_of(const ShakeOutcome& outcome) const {
    const ShakePolicy& policy = options_->policy;
    ToolReport report{.tool = "shake",
                      .text = report_line(count_of(outcome.runs.size(), "run"), " of ",
                                          count_of(outcome.operations, "operation"), ", with ",
                                          count_of(outcome.results, "result"), " compared"),
                      .json = {{"options",
                                {{"max_runs", policy.max_runs},
                                 {"seed", policy.seed ? Json(site_id_text(*policy.seed)) : Json()},
                                 {"nan", policy.nan ? Json(nan_text(*policy.nan)) : Json()},
                                 {"ignore", array_of(policy.ignored_sites, site_id_text)},
                                 {"isolation", options_->isolates_files}}},
                               {"coverage",
                                {{"operations", outcome.operations},
                                 {"results", outcome.results},
                                 {"unordered_pairs", outcome.unordered_pairs},
                                 {"reversed_pairs", outcome.reversed_pairs}}},
                               {"runs", array_of(outcome.runs, run_json)}},
                      .conclusion = outcome.conclusion};
    if (outcome.unordered_pairs > 0) {
      report.text += report_line("reversed ", outcome.reversed_pairs, " of ",
                                 count_of(outcome.unordered_pairs, "pair"),
                                 " of operations that share a buffer in no order");
    }
    for (auto [finding, seed] : outcome.findings) {
      finding.details["replay"] = finding.failed ? replay_command(seed) : "";
      report.findings.push_back(std::move(finding));
    }
    return report;
  }

  const ShakeOptions* options_;
  std::ostream* console_;
  const StopFlag* stop_;
  Program program_;
  Redactor redactor_;
  SweepRunner runner_;
  std::optional<Seconds> timeout_;
  std::shared_ptr<SweepRun> first_;
  bool has_shown_output_ = false;
};

}  // namespace

ToolRecord shake(const ShakeOptions& options, std::ostream& console, const StopFlag& stop) {
  forbid_core_files();
  return ShakeRuns(options, console, stop).execute();
}

std::string shake_json(const ToolRecord& record) {
  Json document = tool_document(record);
  document["summary"].update(
      {{"planned", document["runs"].size()}, {"results", document["coverage"]["results"]}});
  return dump(document);
}

}  // namespace cufault
