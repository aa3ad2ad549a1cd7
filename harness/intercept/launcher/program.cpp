#include <algorithm>
#include <cerrno>
#include <limits>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/intercept/hang_probe.hpp>
#include <cufault/launcher/frame_names.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/machine/survey.hpp>
#include <cufault/system/host.hpp>

namespace cufault {
namespace {

namespace fs = std::filesystem;

/// How long the shim has after the deadline to see the GPU finish: as long as a kernel may take
/// before a display's watchdog would end it.
constexpr Seconds time_to_probe{2};

fs::path locate(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  fs::path file = is_path ? fs::path(name) : find_program(name, own_environment()["PATH"]);
  if (is_program(file)) {
    return file;
  }
  // A shell would take NAME=VALUE in this place for a variable.
  const std::string shown = Redactor({name}, {}).command().front();
  std::error_code unreadable;
  if (is_path) {
    throw CommandError(exit_code::usage, concat('\'', shown, "' ",
                                                fs::exists(file, unreadable) ? "is not a program"
                                                                             : "does not exist"));
  }
  throw CommandError(exit_code::usage, concat("there is no program '", shown, "' on PATH",
                                              is_program(name) ? "; write ./" + name : ""));
}

ShimPlan with_probe(ShimPlan plan, std::optional<Seconds> timeout) {
  if (timeout) {
    const auto deadline = std::chrono::duration_cast<std::chrono::nanoseconds>(
        std::chrono::steady_clock::now().time_since_epoch() + *timeout);
    // First, so that it also sees a call that a tool refuses.
    plan.tools.insert(plan.tools.begin(), to_message(HangProbeSettings{deadline.count()}));
  }
  return plan;
}

std::vector<CallSite> hung_threads_in(const ShimLog& log, const StopFlag& stop) {
  std::vector<CallSite> threads;
  for (HungThread& thread : log.all<HungThread>()) {
    if (thread.site != CallSite{}) {
      threads.push_back(std::move(thread.site));
    }
  }
  std::vector<CallSite*> sites(threads.size());
  std::ranges::transform(threads, sites.begin(), [](CallSite& site) { return &site; });
  name_frames(sites, stop);
  return threads;
}

ProgramEnding ending_of(const ProcessEnd& end, const std::string& name) {
  switch (end.status) {
    case ProcessStatus::exited: return ProgramEnding::exited;
    case ProcessStatus::signalled: return ProgramEnding::signalled;
    case ProcessStatus::timed_out: return ProgramEnding::timed_out;
    case ProcessStatus::stopped: return ProgramEnding::stopped;
    case ProcessStatus::unkillable: return ProgramEnding::unkillable;
    case ProcessStatus::not_started: break;
  }
  throw CommandError(
      exit_code::usage,
      concat('\'', name, "' ", describe(end),
             end.code == ENOENT ? "; see whether the interpreter of its #! line exists" : ""));
}

}  // namespace

Program::Program(std::vector<std::string> command, const StopFlag& stop)
    : command_(std::move(command)),
      file_(locate(command_.front())),
      driver_(find_real_driver()),
      stop_(&stop) {}

Program::Launch::Launch(const Program& program, ShimPlan plan, std::optional<Seconds> timeout)
    : program_(&program),
      timeout_(timeout),
      shim_folder_(with_probe(std::move(plan), timeout), program.driver_) {}

ProgramRun Program::Launch::run(ProcessSpec spec) const {
  Variables inherited = std::move(spec.environment);
  inherited.merge(own_environment());
  spec.arguments = program_->command_;
  spec.arguments.front() = program_->file_;
  if (!spec.directory.empty()) {
    spec.program = fs::absolute(program_->file_);
  }
  spec.environment = environment_of({.set = shim_folder_.variables(inherited)}, inherited);
  spec.timeout =
      timeout_ ? *timeout_ + time_to_probe : Seconds(std::numeric_limits<double>::infinity());

  ProcessEnd end = run_process(spec, *program_->stop_);
  // The probe may have disturbed a program that ended after the deadline.
  const bool ended_itself =
      end.status == ProcessStatus::exited || end.status == ProcessStatus::signalled;
  if (ended_itself && timeout_ && end.duration > *timeout_) {
    end.status = ProcessStatus::timed_out;
  }
  ProgramRun run{.end = {.ending = ending_of(end, program_->command_.front()),
                         .code = end.code,
                         .text = describe(end),
                         .seconds = end.duration.count()},
                 .log = shim_folder_.log()};
  if (run.end.hung()) {
    run.end.hung_threads = hung_threads_in(run.log, *program_->stop_);
  }
  return run;
}

void Program::begin(ProgramRecord& record) const {
  record.command = Redactor(command_, own_environment()).command();
  record.machine = this_machine({});
  // Nothing is hidden from a user's own program.
  CudaSettings& settings = record.machine.cuda_settings;
  settings.kept.merge(settings.neutralised);
  record.gpu = {.reason = "the program did not use one", .facts = {.libcuda = driver_}};
  record.started = std::chrono::system_clock::now();
}

void note_gpu(ProgramRecord& record, const ShimLog& log) {
  if (log.gpu) {
    record.gpu = assess(*log.gpu);
  }
}

}  // namespace cufault
