#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/execute/suite_client.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/launcher/frame_names.hpp>
#include <cufault/machine/scheduler.hpp>
#include <cufault/sweep/site_list.hpp>
#include <cufault/sweep/sweep.hpp>
#include <cufault/system/host.hpp>

#include "output_judge.hpp"

namespace cufault {
namespace {

constexpr Seconds time_for_clean_run{600};
constexpr const char* check_advice =
    "Pass --check COMMAND, which reads a run's output and exits with 0 if it is right.";

/// " (its last line)", or nothing.
std::string last_words(const std::string& text) {
  std::vector<std::string> lines = split(text, '\n');
  std::erase(lines, "");
  return lines.empty() ? "" : concat(" (", lines.back(), ')');
}

std::string first_difference(const std::string& one, const std::string& other) {
  const std::vector<std::string> left = split(one, '\n');
  const std::vector<std::string> right = split(other, '\n');
  const auto [from_left, from_right] = std::ranges::mismatch(left, right);
  return from_left == left.end() || from_right == right.end()
             ? ""
             : concat(" ('", *from_left, "', then '", *from_right, "')");
}

/// The stages of one sweep, and the state that its threads share.
class Sweep {
 public:
  Sweep(const SweepOptions& options, StopFlag& stop, const SweepSink& sink)
      : options_(&options),
        stop_(&stop),
        sink_(&sink),
        program_(options.command, stop),
        redactor_(options.command, own_environment(), options.policy.check.value_or("")),
        judge_(program_, options.policy.check, redactor_, stop) {}

  SweepRecord execute() && {
    const auto start = std::chrono::steady_clock::now();
    program_.begin(record_);
    record_.command = redactor_.command();
    record_.policy = options_->policy;
    if (record_.policy.check) {
      record_.policy.check = redactor_.redact(*record_.policy.check);
    }
    record_.timeout = options_->timeout.value_or(time_for_clean_run).count();
    try {
      const std::vector<CallSite> sites = find_sites();
      if (!sites.empty()) {
        run_side_by_side();
        try_sites(sites);
      }
      record_.conclusion = conclude_sweep(record_.results, record_.policy);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the flag or the halt says why.
    } catch (const CommandError& refusal) {
      record_.conclusion = {refusal.exit_code(), refusal.what()};
      record_.complete = false;
    }
    if (const auto cut_short = conclude_if_cut_short(stop_->signal(), halt_)) {
      record_.conclusion = *cut_short;
      record_.complete = false;
    }
    record_.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
    return std::move(record_);
  }

 private:
  /// `what` names the run, should it leave the GPU in doubt. Throws Stopped.
  JudgedRun run(const ShimPlan& plan, const std::string& what) {
    JudgedRun judged = judge_.run(plan, Seconds(record_.timeout));
    if (const auto danger = find_danger(judged.run)) {
      halt(concat(what, ", ", *danger));
    } else if (judged.run.end.ending == ProgramEnding::stopped) {
      throw Stopped();
    } else if (!judged.run.log.errors.empty()) {
      halt(concat(what, ", ", judged.run.log.errors.front()));
      throw Stopped();
    }
    return judged;
  }

  JudgedRun run_clean() {
    JudgedRun judged = run({.tools = {to_message(SiteListSettings{})}}, "with no fault");
    throw_if_stopped();
    return judged;
  }

  std::vector<CallSite> find_sites() {
    JudgedRun first = run_clean();
    ShimLog& log = first.run.log;
    record_.clean = first.run.end;
    note_gpu(record_, log);
    require_usable(first);
    record_.notes = name_frames(log.all_sites(), *stop_);
    std::vector<CallSite> sites = choose_sites(listed_sites(log), record_.policy);
    for (const CallSite& site : listed_sites(log)) {
      first_sites_.insert(site.id);
    }
    record_.jobs = std::clamp(static_cast<int>(sites.size()), 1,
                              choose_sweep_jobs(options_->jobs, usable_cores(), log));
    record_.planned = sites.size();
    return sites;
  }

  void require_usable(const JudgedRun& first) const {
    const ProgramEnd& end = first.run.end;
    const ShimLog& log = first.run.log;
    const auto refuse = [](int code, const auto&... reason) {
      throw CommandError(code, concat(reason...));
    };
    if (const auto no_gpu = conclude_if_no_gpu(log)) {
      refuse(no_gpu->exit_code, no_gpu->reason);
    }
    if (!end.succeeded()) {
      refuse(exit_code::usage, "With no fault, the program ", end.text, last_words(end.errors),
             ".");
    }
    if (listed_sites(log).empty()) {
      refuse(exit_code::nothing_tested,
             "Nothing was tested: the program made no CUDA call, or it drops LD_PRELOAD and "
             "LD_LIBRARY_PATH.");
    }
    if (record_.gpu.facts.mps) {
      refuse(exit_code::nothing_tested,
             "Nothing was tested: under MPS, a fault of the program would reach other clients.");
    }
    if (listed_sites(log).size() > SiteListSettings::max_sites) {
      refuse(exit_code::usage, "The program has more than ", SiteListSettings::max_sites,
             " call sites: sweep a smaller part of it.");
    }
    if (!first.is_right) {
      refuse(exit_code::usage, "With no fault, the check fails", last_words(first.check_output),
             ".");
    }
    if (first.is_silent && !record_.policy.check) {
      refuse(exit_code::nothing_tested,
             "The program prints nothing, so a wrong result would look like a right one. ",
             check_advice);
    }
  }

  /// Shows whether the output is steady, whether copies get on with each other, and how long they
  /// take when they share the machine.
  void run_side_by_side() {
    std::vector<JudgedRun> runs(static_cast<std::size_t>(std::max(record_.jobs, 2)));
    std::vector<Task> tasks(runs.size());
    std::ranges::transform(runs, tasks.begin(), [this](JudgedRun& slot) {
      return Task{[this, &slot] { slot = run_clean(); }};
    });
    run_all(std::move(tasks));
    throw_if_stopped();
    const char* const sharing =
        record_.jobs > 1 ? " If copies of it cannot run at once, pass -j1." : "";
    double slowest = 0;
    for (const JudgedRun& each : runs) {
      const ProgramEnd& end = each.run.end;
      if (!end.succeeded() || (!each.is_right && record_.policy.check)) {
        throw CommandError(
            exit_code::nothing_tested,
            concat("The program is not steady: another run with no fault ",
                   end.succeeded() ? "failed the check" : end.text + last_words(end.errors), ".",
                   sharing));
      }
      if (!each.is_right) {
        throw CommandError(exit_code::nothing_tested,
                           concat("The output differs between runs with no fault",
                                  first_difference(record_.clean.value_or(end).output, end.output),
                                  ". ", check_advice));
      }
      slowest = std::max(slowest, end.seconds);
    }
    record_.timeout =
        options_->timeout.value_or(Seconds(std::max(std::ceil(4 * slowest), 10.0))).count();
    note_sites_of_later_runs(runs);
  }

  void note_sites_of_later_runs(const std::vector<JudgedRun>& runs) {
    std::set<std::uint64_t> later;
    for (const JudgedRun& each : runs) {
      for (const CallSite& site : choose_sites(listed_sites(each.run.log), record_.policy)) {
        if (!first_sites_.contains(site.id)) {
          later.insert(site.id);
        }
      }
    }
    if (!later.empty()) {
      record_.notes.push_back(concat(
          "Not swept: ", count_of(later.size(), "call site"),
          " that only later clean runs reached. If the first run filled a cache, sweep again."));
    }
  }

  void try_sites(const std::vector<CallSite>& sites) {
    (*sink_)(SitesChosen{&record_});
    // A slot for each keeps the record in one order, whatever order they finish in.
    std::vector<std::optional<SiteResult>> slots(sites.size());
    std::vector<Task> tasks;
    tasks.reserve(sites.size());
    for (const CallSite& site : sites) {
      tasks.push_back({[this, &site, &slot = slots[tasks.size()]] { slot = try_site(site); }});
    }
    run_all(std::move(tasks));
    for (std::optional<SiteResult>& slot : slots) {
      if (slot) {
        record_.results.push_back(std::move(*slot));
      }
    }
  }

  SiteResult try_site(const CallSite& site) {
    const auto run_with = [&](const Rule& rule) {
      return run({.tools = {to_message(InjectSettings{{rule.text}})}},
                 concat("after a failed ", describe_call(site), " at ", describe_place(site)));
    };
    Rule rule = rule_for(site, record_.policy);
    JudgedRun judged = run_with(rule);
    // A library's private calls still succeed after a simulated fault, which alone may hang it.
    if (const auto real = as_real_fault(rule);
        real && classify(judged.run, judged.is_right) == SiteClass::hung && !stop_->raised()) {
      rule = *real;
      judged = run_with(rule);
    }
    const SiteClass outcome = classify(judged.run, judged.is_right);
    std::vector<std::string> replay{own_arguments().front(), "inject", rule.text};
    if (outcome == SiteClass::hung) {
      replay.insert(replay.end(), {"--timeout", concat(record_.timeout)});
    }
    SiteResult result{site, rule, outcome, std::move(judged.run.end),
                      concat(shell_command(replay), " -- ", redactor_.shell_line())};
    const std::scoped_lock one_at_a_time(mutex_);
    (*sink_)(SiteFinished{&record_, &result});
    return result;
  }

  /// A task's failure becomes the halt: were it thrown, the Stopped of another could hide it.
  void run_all(std::vector<Task> tasks) {
    for (Task& task : tasks) {
      task.work = [this, work = std::move(task.work)] {
        try {
          work();
        } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the flag is raised.
        } catch (const std::exception& error) {
          halt(error.what());
        }
      };
    }
    schedule(tasks, record_.jobs, *stop_);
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
  const SweepSink* sink_;
  Program program_;
  Redactor redactor_;
  OutputJudge judge_;
  std::mutex mutex_;
  std::optional<std::string> halt_;
  std::set<std::uint64_t> first_sites_;
  SweepRecord record_;
};

}  // namespace

SweepRecord sweep(const SweepOptions& options, StopFlag& stop, const SweepSink& report) {
  // The runs inherit this. Each crash could otherwise leave a core file of gigabytes.
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  return Sweep(options, stop, report).execute();
}

}  // namespace cufault
