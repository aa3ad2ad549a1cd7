#include <algorithm>
#include <map>
#include <mutex>

#include <cufault/execute/run_case.hpp>
#include <cufault/model/text.hpp>
#include <cufault/runner/run.hpp>
#include <cufault/runner/scheduler.hpp>
#include <cufault/runner/suites.hpp>
#include <cufault/system/host.hpp>

namespace cufault {
namespace {

/// The stages of one run, and the state that its threads share.
class Run {
 public:
  Run(const RunOptions& options, StopFlag& stop, const EventSink& report)
      : options_(&options), stop_(&stop), report_(&report) {}

  RunRecord execute() && {
    const auto start = std::chrono::steady_clock::now();
    describe_run();
    try {
      choose_cases();
      examine_gpu();
      (*report_)(RunStarted{&record_});
      if (!record_.outcome.halt) {
        run_cases();
      }
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the flag says why.
    }
    record_.outcome.signal = stop_->signal();
    record_.conclusion = conclude(record_.outcome, record_.policy);
    record_.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
    (*report_)(RunFinished{&record_});
    return std::move(record_);
  }

 private:
  void describe_run() {
    record_ = {.selection = options_->selection,
               .policy = options_->policy,
               .repeat = options_->repeat,
               .timeout = options_->timeout.count(),
               .host = host_name(),
               .driver = nvidia_driver_version(),
               .cuda_settings = sort_cuda_settings(inherited_),
               .started = std::chrono::system_clock::now()};
  }

  void choose_cases() {
    const Selection& selection = options_->selection;
    std::size_t position = 0;
    for (ListedCase& listed : find_cases(options_->suites, selection.globs, *stop_)) {
      if (in_shard(selection.shard.value_or(Shard{}), position++)) {
        cases_.push_back(std::move(listed));
      }
    }
    record_.planned = cases_.size() * selection.detectors.size();
  }

  /// Each suite looks for itself, since each has its own runtime, which the driver may refuse.
  void examine_gpu() {
    RunOutcome& outcome = record_.outcome;
    ChildSettings settings{.inherited = inherited_, .timeout = options_->timeout};
    if (options_->device) {
      settings.visible_devices = visible_device(*options_->device, inherited_).value_or("");
    }
    for (const std::filesystem::path& program : options_->suites) {
      const SuiteClient suite(suite_at(program), settings, *stop_);
      const GpuStatus gpu = suite.examine_gpu(RequestKind::health);
      if (record_.suites.empty() || gpu.state > outcome.gpu.state) {
        outcome.gpu = gpu;  // The worst that any suite saw.
      }
      record_.suites.push_back(
          {.name = suite.name(), .path = program, .runtime_version = gpu.facts.runtime_version});
      suites_.emplace(suite.name(), suite);
    }
    if (outcome.gpu.state == GpuState::unwell) {
      outcome.halt = outcome.gpu.reason;
    } else if (outcome.gpu.state == GpuState::absent && options_->device) {
      refuse_if_others_exist(*options_->device);
    }
    record_.jobs = choose_jobs(options_->jobs, usable_cores(), outcome.gpu);
  }

  /// Tells a wrong `--device` from a machine without a GPU.
  void refuse_if_others_exist(const std::string& device) const {
    const SuiteClient suite(suite_at(options_->suites.front()), {.inherited = inherited_}, *stop_);
    const int count = suite.examine_gpu(RequestKind::probe).facts.device_count;
    if (count > 0) {
      throw Refusal(exit_code::usage,
                    concat("--device ", device, " is not among the ",
                           count_of(static_cast<std::size_t>(count), "visible GPU"),
                           ", which count from 0; nvidia-smi -L lists their UUIDs"));
    }
  }

  void run_cases() {
    // A slot for each task keeps the record in one order, whatever order they finish in.
    std::vector<std::optional<Result>> slots(record_.planned);
    std::vector<Task> tasks;
    for (const ListedCase& listed : cases_) {
      for (const Detector detector : options_->selection.detectors) {
        std::optional<Result>& slot = slots[tasks.size()];
        tasks.push_back(
            {.work = [this, &slot, &listed, detector] { slot = run_one(listed, detector); },
             .alone = listed.info.alone});
      }
    }
    try {
      schedule(tasks, record_.jobs, *stop_);
    } catch (const std::exception& error) {
      record_.outcome.halt = concat("the harness failed: ", error.what());
    }
    for (std::optional<Result>& slot : slots) {
      if (slot) {
        record_.outcome.results.push_back(std::move(*slot));
      }
    }
  }

  /// Gives nothing for a case that a stop cut short.
  std::optional<Result> run_one(const ListedCase& listed, Detector detector) {
    std::unique_lock lock(mutex_);
    (*report_)(CaseStarted{.info = &listed.info, .detector = detector});
    lock.unlock();

    CaseRun run;
    try {
      run = run_case(suites_.at(listed.suite), listed.info, detector, record_.outcome.gpu,
                     {.max_risk = options_->selection.max_risk, .repeat = options_->repeat});
    } catch (const Stopped&) {
      return std::nullopt;
    }
    if (run.halt) {
      stop_->raise();  // Before the lock, behind which a slow console could delay it.
    }
    run.result.rerun = options_->rerun_command(run.result);

    lock.lock();
    if (!record_.outcome.halt) {
      record_.outcome.halt = run.halt;
    }
    (*report_)(CaseFinished{&run.result});
    return std::move(run.result);
  }

  const RunOptions* options_;
  StopFlag* stop_;
  const EventSink* report_;
  Variables inherited_ = own_environment();
  std::vector<ListedCase> cases_;
  std::map<std::string, SuiteClient> suites_;
  std::mutex mutex_;  ///< Guards `report_` and the record's halt while cases run.
  RunRecord record_;
};

}  // namespace

int choose_jobs(std::optional<int> requested, int cores, const GpuStatus& gpu) {
  if (gpu.facts.exclusive) {
    return 1;
  }
  if (requested) {
    return *requested;
  }
  // Contexts are made and destroyed partly under one lock in the driver, so more gain little.
  constexpr int most = 8;
  // A context takes about half of this, which leaves the card room for the cases and for others.
  constexpr std::uint64_t memory_for_each = std::uint64_t{3} << 29U;
  const int fit =
      gpu.state == GpuState::ready ? static_cast<int>(gpu.facts.memory / memory_for_each) : most;
  return std::clamp(std::min(cores, fit), 1, most);
}

RunRecord run(const RunOptions& options, StopFlag& stop, const EventSink& report) {
  return Run(options, stop, report).execute();
}

}  // namespace cufault
