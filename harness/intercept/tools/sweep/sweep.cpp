#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <mutex>
#include <set>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/execute/suite_client.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/machine/scheduler.hpp>
#include <cufault/sweep/sweep.hpp>
#include <cufault/sweep/sweep_runner.hpp>
#include <cufault/system/host.hpp>

#include "result_judge.hpp"

namespace cufault {
namespace {

constexpr Seconds time_for_clean_run{600};
constexpr const char* check_advice =
    "Make the results repeatable, or pass --check COMMAND, which exits with 0 if a run's output "
    "and files are right.";

[[noreturn]] void stop_sweep(int code, const auto&... reason) {
  throw CommandError(code, concat(reason...));
}

/// The stages of one sweep, and the state that its threads share.
class Sweep {
 public:
  Sweep(const SweepOptions& options, StopFlag& stop, std::ostream& console)
      : options_(&options),
        stop_(&stop),
        console_(&console),
        program_(options.command),
        redactor_(options.command, own_environment(), options.policy.check.value_or("")),
        runner_(program_, {options.policy.check, options.policy.isolates_files}, redactor_, stop) {}

  SweepRecord execute() && {
    const auto start = std::chrono::steady_clock::now();
    record_ = {program_.new_record(), options_->policy};
    record_.command = redactor_.command();
    if (record_.policy.check) {
      record_.policy.check = redactor_.redact(*record_.policy.check);
    }
    record_.timeout = options_->timeout.value_or(time_for_clean_run).count();
    catch_errors([this] { run_stages(); });
    catch_errors(
        [this] { std::ranges::copy(commit_files(first_), std::back_inserter(record_.notes)); });
    const auto cut_short = conclude_if_cut_short(stop_->signal(), halt_);
    if (const auto& conclusion = cut_short ? cut_short : error_) {
      record_.conclusion = *conclusion;
      record_.complete = false;
    }
    record_.conclusion.reason = redactor_.redact(record_.conclusion.reason);
    for (std::string& note : record_.notes) {
      note = redactor_.redact(note);
    }
    record_.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
    return std::move(record_);
  }

 private:
  void run_stages() {
    first_ = run_without_fault({});
    record_.clean = first_.end;
    record_.gpu = first_.log.gpu ? assess(*first_.log.gpu) : record_.gpu;
    require_usable_first_run();
    record_.jobs = choose_sweep_jobs(options_->jobs, usable_cores(), first_.log);
    site_log_ = first_.log;
    update_sites();  // Until they are symbolized, their number is only an upper bound.
    if (!sites_.empty()) {
      repeat_clean_run();
      record_.notes = symbolize(site_log_, *stop_);
      update_sites();
      record_.planned = sites_.size();
      try_sites();
    }
    record_.conclusion = conclude_sweep(record_.results, record_.policy);
    if (judge_ && !judge_->expected().varying_parts().empty()) {
      record_.notes.push_back(
          "Not compared, because it varies between clean runs: part or all of " +
          first_few(judge_->expected().varying_parts()));
    }
    const std::size_t unjudged = record_.planned - record_.results.size();
    if (unjudged > 0 && record_.conclusion.exit_code != exit_code::finding) {
      stop_sweep(exit_code::nothing_tested, "After the failure at ", count_of(unjudged, "site"),
                 " the program exited with 0, and nothing stable shows whether its results were "
                 "right. ",
                 check_advice);
    }
    record_.complete = unjudged == 0;
  }

  /// `what` names the run, in case it leaves the GPU in doubt. Throws Stopped.
  SweepRun run(const ShimPlan& plan, const std::string& what) {
    SweepRun done = runner_.run(plan, Seconds(record_.timeout));
    if (const auto hang = find_gpu_hang(done)) {
      halt(concat(what, ", ", *hang));
    } else if (done.end.ending == ProcessStatus::stopped) {
      throw Stopped();
    } else if (!done.log.errors.empty()) {
      halt(concat(what, ", ", done.log.errors.front()));
      throw Stopped();
    } else if (const auto unreached = conclude_if_unreached(done)) {
      stop_sweep(unreached->exit_code, unreached->reason);
    }
    return done;
  }

  SweepRun run_without_fault(const ResultWatchSettings& watch) {
    SweepRun done = run({.tools = {to_message(SiteListSettings{}), to_message(watch)}},
                        watch.corrupt_at == 0 ? "with no fault" : "after a corrupted copy");
    throw_if_stopped();
    return done;
  }

  SweepRun run_clean_again() {
    SweepRun done = run_without_fault({});
    if (!done.end.succeeded() || !done.passes_check) {
      stop_sweep(
          exit_code::nothing_tested, "The program is not repeatable: another run with no fault ",
          done.passes_check ? done.end.text + last_line_note(done.end.errors) : "failed the check",
          record_.jobs > 1 ? ". If copies of it cannot run at once, pass -j1." : ".");
    }
    return done;
  }

  void require_usable_first_run() const {
    if (const auto no_gpu = conclude_if_no_gpu(first_.log)) {
      stop_sweep(no_gpu->exit_code, no_gpu->reason);
    }
    if (!first_.end.succeeded()) {
      stop_sweep(exit_code::usage, "With no fault, the program ", first_.end.text,
                 last_line_note(first_.end.errors), ".");
    }
    if (const auto left_running = conclude_if_left_running(first_)) {
      stop_sweep(left_running->exit_code, left_running->reason);
    }
    std::set<std::uint64_t> sites;  // Several processes may list the same site.
    for (const auto& [site] : first_.log.all<ListedSite>()) {
      sites.insert(site.id);
    }
    if (sites.empty()) {
      stop_sweep(exit_code::nothing_tested,
                 "Nothing was tested: the program made no CUDA call that reached the shim.");
    }
    if (record_.gpu.facts.mps) {
      stop_sweep(
          exit_code::nothing_tested,
          "Nothing was tested: under MPS, a fault of the program would reach other clients.");
    }
    if (sites.size() > SiteListSettings::max_sites) {
      stop_sweep(exit_code::usage, "The program has more than ", SiteListSettings::max_sites,
                 " call sites: sweep a smaller part of it.");
    }
    if (!first_.passes_check) {
      stop_sweep(exit_code::usage, "With no fault, the check fails",
                 last_line_note(first_.check_output), ".");
    }
  }

  void update_sites() {
    sites_ = choose_sites(site_log_.all<ListedSite>(), record_.policy);
    record_.jobs = std::clamp(static_cast<int>(sites_.size()), 1, record_.jobs);
  }

  /// Shows which results are stable, whether copies of the program can run at once, and how long
  /// they take when they do.
  void repeat_clean_run() {
    std::vector<SweepRun> runs(static_cast<std::size_t>(std::max(record_.jobs, 2)));
    run_in_parallel(runs.size(), [&](std::size_t index) { runs[index] = run_clean_again(); });
    throw_if_stopped();
    if (!record_.policy.check) {
      judge_.emplace(first_, [this](const ResultWatchSettings& watch) {
        return watch.corrupt_at == 0 ? run_clean_again() : run_without_fault(watch);
      });
    }
    double slowest = 0;
    for (const SweepRun& each : runs) {
      slowest = std::max(slowest, each.end.seconds);
      std::ranges::copy(each.log.entries, std::back_inserter(site_log_.entries));
      if (judge_) {
        judge_->expected().learn(each.results);
      }
    }
    record_.timeout =
        options_->timeout.value_or(Seconds(std::max(std::ceil(4 * slowest), 10.0))).count();
    if (judge_ && !judge_->expected().has_stable_copies() &&
        !judge_->expected().has_stable_output()) {
      const std::vector<std::string> varying = judge_->expected().varying_parts();
      stop_sweep(exit_code::nothing_tested, "A wrong result would look like a right one: ",
                 varying.empty() ? "the program prints, writes and copies no result"
                                 : "runs with no fault differ in " + first_few(varying),
                 ". ", check_advice);
    }
  }

  void try_sites() {
    *console_ << sweep_heading(record_) << std::flush;
    // A slot for each site keeps the record in one order, whatever order they finish in.
    std::vector<std::optional<SiteResult>> slots(sites_.size());
    run_in_parallel(slots.size(),
                    [&](std::size_t index) { slots[index] = try_site(sites_[index]); });
    for (std::optional<SiteResult>& slot : slots) {
      if (slot) {
        record_.results.push_back(std::move(*slot));
      }
    }
    throw_if_stopped();
  }

  /// Nothing if the run's results cannot be judged.
  std::optional<SiteResult> try_site(const CallSite& site) {
    const auto run_with = [&](const Rule& rule) {
      return run(
          {.tools = {to_message(InjectSettings{{rule.text}}), to_message(ResultWatchSettings{})}},
          concat("after a failed ", describe_call(site), " at ", describe_location(site)));
    };
    Rule rule = rule_for(site, record_.policy);
    SweepRun done = run_with(rule);
    // A library's private calls still succeed after a simulated fault, which alone may hang it.
    if (const auto real = real_fault_rule_for(site, record_.policy);
        real && classify(done, true) == SiteClass::hung && !stop_->raised()) {
      rule = *real;
      done = run_with(rule);
    }
    const std::optional<ResultCheck> comparison = judge(done, rule);
    if (!comparison) {
      return std::nullopt;
    }
    SiteResult result{site, rule, classify(done, comparison->is_right), done.end};
    result.reason = redactor_.redact(concat("it ", done.end.text, comparison->reason));
    std::vector<std::string> replay{own_arguments().front(), "inject", rule.text};
    if (result.outcome == SiteClass::hung) {
      replay.insert(replay.end(), {"--timeout", concat(record_.timeout)});
    }
    result.replay = concat(shell_command(replay), " -- ", redactor_.shell_line());
    const std::scoped_lock one_at_a_time(mutex_);
    *console_ << site_progress(record_, result, ++finished_) << std::flush;
    return result;
  }

  /// The reason continues the sentence "it exited with status 0".
  std::optional<ResultCheck> judge(const SweepRun& done, const Rule& rule) {
    if (classify(done, true) == SiteClass::not_reached) {
      return ResultCheck{true, " without making this call"};
    }
    if (!done.end.succeeded()) {
      const int error = follow_on_error(done, rule, first_.log);
      return ResultCheck{
          error == 0,
          error == 0 ? "" : concat(", but only after going on to cause ", error_name(error))};
    }
    std::optional<ResultCheck> comparison =
        judge_ ? judge_->judge(done, rule)
               : ResultCheck{done.passes_check,
                             done.passes_check ? "passed the check" : "failed the check"};
    if (comparison) {
      comparison->reason.insert(0, ", and ");
    }
    return comparison;
  }

  void run_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
    std::vector<Task> tasks(count);
    for (std::size_t index = 0; index < count; ++index) {
      tasks[index].work = [this, &work, index] { catch_errors([&] { work(index); }); };
    }
    schedule(tasks, record_.jobs, *stop_);
  }

  /// An error stops the sweep and is kept: if it were thrown, another thread's Stopped could hide
  /// it.
  void catch_errors(const std::function<void()>& work) {
    try {
      work();
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the flag is raised.
    } catch (const CommandError& error) {
      const std::scoped_lock lock(mutex_);
      error_ = error_.value_or(Conclusion{error.exit_code(), error.what()});
      stop_->raise();
    } catch (const std::exception& error) {
      halt(error.what());
    }
  }

  void halt(const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    halt_ = halt_.value_or(reason);
    stop_->raise();
  }

  void throw_if_stopped() const {
    if (stop_->raised()) {
      throw Stopped();
    }
  }

  const SweepOptions* options_;
  StopFlag* stop_;
  std::ostream* console_;
  std::size_t finished_ = 0;
  Program program_;
  Redactor redactor_;
  SweepRunner runner_;
  SweepRun first_;
  std::optional<ResultJudge> judge_;  ///< Not with a check.
  ShimLog site_log_;                  ///< The sites that the clean runs listed.
  std::vector<CallSite> sites_;
  std::mutex mutex_;
  std::optional<std::string> halt_;
  std::optional<Conclusion> error_;
  SweepRecord record_;
};

}  // namespace

SweepRecord sweep(const SweepOptions& options, StopFlag& stop, std::ostream& console) {
  forbid_core_files();
  return Sweep(options, stop, console).execute();
}

}  // namespace cufault
