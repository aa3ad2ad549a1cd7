#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <map>
#include <mutex>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/execute/suite_client.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/machine/scheduler.hpp>
#include <cufault/sweep/sweep.hpp>
#include <cufault/sweep/sweep_runner.hpp>
#include <cufault/system/host.hpp>

#include "checkpoint_thread.hpp"
#include "first_run.hpp"
#include "result_judge.hpp"
#include "resume.hpp"

namespace cufault {
namespace {

constexpr Seconds time_for_clean_run{600};
constexpr const char* check_advice =
    "Make the results repeatable, or pass --check COMMAND, which exits with 0 if a run's output "
    "and files are right.";

/// The stages of one sweep, and the state that its threads share.
class Sweep {
 public:
  Sweep(const SweepOptions& options, StopFlag& stop, std::ostream& console)
      : options_(&options),
        stop_(&stop),
        console_(&console),
        program_(options.command),
        redactor_(options.command, own_environment(), options.policy.check.value_or("")),
        runner_(program_, {options.policy.check, options.policy.isolates_files}, redactor_, stop),
        record_{program_.new_record(), options.policy} {
    record_.command = redactor_.command();
    if (record_.policy.check) {
      record_.policy.check = redactor_.redact(*record_.policy.check);
    }
    record_.timeout = options.timeout.value_or(time_for_clean_run).count();
    record_.selection = options.selection;
  }

  SweepRecord execute() && {
    if (options_->earlier) {
      require_same_sweep(*options_->earlier, record_, program_.file());
    }
    catch_errors([this] { run_stages(); });
    catch_errors(
        [this] { std::ranges::copy(commit_files(first_), std::back_inserter(record_.notes)); });
    if (const auto conclusion = why_stopped()) {
      record_.conclusion = *conclusion;
      record_.complete = false;
    }
    return finish(std::move(record_));
  }

  std::string list() && {
    catch_errors([this] {
      run_first();
      select();
    });
    if (const auto conclusion = why_stopped()) {
      stop_sweep(conclusion->exit_code, redactor_.redact(conclusion->reason));
    }
    if (sites_.empty()) {
      stop_sweep(exit_code::nothing_tested, "The program made no call of the chosen kinds.");
    }
    std::string text;
    for (const CallSite& site : sites_) {
      text += site_line(site);
    }
    return text;
  }

 private:
  [[nodiscard]] std::optional<Conclusion> why_stopped() const {
    const auto cut_short = conclude_if_cut_short(stop_->signal(), halt_);
    return cut_short ? cut_short : error_;
  }

  [[nodiscard]] SweepRecord finish(SweepRecord record) const {
    record.conclusion.reason = redactor_.redact(record.conclusion.reason);
    for (std::string& note : record.notes) {
      note = redactor_.redact(note);
    }
    record.seconds = Seconds(std::chrono::steady_clock::now() - start_).count();
    return record;
  }

  void run_first() {
    first_ = run_without_fault({});
    record_.clean = first_.end;
    record_.gpu = first_.log.gpu ? assess(*first_.log.gpu) : record_.gpu;
    require_usable_first_run(first_, record_.gpu);
    record_.jobs = choose_sweep_jobs(options_->jobs, usable_cores(), first_.log);
    site_log_ = first_.log;
    // Until they are symbolized, their number is only an upper bound.
    set_sites(choose_sites(site_log_.all<ListedSite>(), record_.policy));
  }

  void run_stages() {
    run_first();
    if (options_->earlier) {
      require_same_gpu(*options_->earlier, record_);
    }
    if (!sites_.empty()) {
      repeat_clean_run();
      select();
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

  void set_sites(std::vector<CallSite> sites) {
    sites_ = std::move(sites);
    record_.jobs = std::clamp(static_cast<int>(sites_.size()), 1, record_.jobs);
  }

  void select() {
    record_.notes = symbolize(site_log_, *stop_);
    throw_if_stopped();
    const auto kinds = all_values<CallKind>();
    std::vector<CallSite> all =
        choose_sites(site_log_.all<ListedSite>(), {.calls = {kinds.begin(), kinds.end()}});
    record_.found = all.size();
    record_.program_files = identify_program(program_.file(), all);
    std::erase_if(all, [&](const auto& site) { return !record_.policy.calls.contains(site.kind); });
    set_sites(all.empty() ? all : select_sites(all, options_->selection));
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
    if (options_->earlier) {
      const std::size_t listed = sites_.size();
      results_ = carry_over(*options_->earlier, options_->timeout, sites_);
      record_.found += sites_.size() - listed;
      record_.resumed = results_.size();
    }
    record_.planned = sites_.size();
    *console_ << sweep_heading(record_) << std::flush;
    std::vector<CallSite> pending = sites_;
    std::erase_if(pending, [&](const CallSite& site) { return results_.contains(site.id); });
    {
      CheckpointThread checkpoints([this] { return save_checkpoint(); });
      run_in_parallel(pending.size(), [&](std::size_t index) {
        if (const std::optional<SiteResult> result = try_site(pending[index])) {
          const std::scoped_lock one_at_a_time(mutex_);
          results_.emplace(result->site.id, *result);
          *console_ << site_progress(record_, *result, results_.size()) << std::flush;
          // A record in which nothing was tested would not replace an older one.
          if (options_->checkpoint && result->outcome != SiteClass::not_reached) {
            checkpoints.request();
          }
        }
      });
    }
    record_.results = ordered_results();
    throw_if_stopped();
  }

  /// In the order of the sites, whatever order they finished in.
  std::vector<SiteResult> ordered_results() {
    const std::scoped_lock lock(mutex_);
    std::vector<SiteResult> ordered;
    for (const CallSite& site : sites_) {
      if (const auto found = results_.find(site.id); found != results_.end()) {
        ordered.push_back(found->second);
      }
    }
    return ordered;
  }

  bool save_checkpoint() {
    bool is_saved = false;
    catch_errors([&] {
      SweepRecord so_far = record_;
      so_far.results = ordered_results();
      so_far.complete = false;
      so_far.conclusion = {
          exit_code::nothing_tested,
          "The sweep was killed, or is still running: the results are incomplete."};
      is_saved = options_->checkpoint(finish(std::move(so_far)));
    });
    return is_saved;
  }

  /// Nothing if the run's results cannot be judged.
  std::optional<SiteResult> try_site(const CallSite& site) {
    const std::string what =
        concat("after a failed ", describe_call(site), " at ", describe_location(site));
    const auto run_with = [&](const Rule& rule) {
      return run(
          {.tools = {to_message(InjectSettings{{rule.text}}), to_message(ResultWatchSettings{})}},
          what);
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
    if (const auto hang = find_gpu_hang(done)) {
      result.gpu_hang = redactor_.redact(concat(what, ", ", *hang));
    }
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
    } catch (const ResumeError&) {
      throw;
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
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Program program_;
  Redactor redactor_;
  SweepRunner runner_;
  SweepRun first_;
  std::optional<ResultJudge> judge_;  ///< Not with a check.
  ShimLog site_log_;                  ///< The sites that the clean runs listed.
  std::vector<CallSite> sites_;
  std::mutex mutex_;
  std::map<std::uint64_t, SiteResult> results_;  ///< By site ID.
  std::optional<std::string> halt_;
  std::optional<Conclusion> error_;
  SweepRecord record_;
};

}  // namespace

SweepRecord sweep(const SweepOptions& options, StopFlag& stop, std::ostream& console) {
  forbid_core_files();
  return Sweep(options, stop, console).execute();
}

std::string list_sites(const SweepOptions& options, StopFlag& stop) {
  forbid_core_files();
  std::ostream no_console(nullptr);
  return Sweep(options, stop, no_console).list();
}

}  // namespace cufault
