#include <cerrno>
#include <limits>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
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
    plan.probe_at = std::chrono::duration_cast<std::chrono::nanoseconds>(
                        std::chrono::steady_clock::now().time_since_epoch() + *timeout)
                        .count();
  }
  return plan;
}

ProgramEnding ending_of(const ProcessEnd& end, const std::string& name) {
  switch (end.fate) {
    case ProcessFate::exited: return ProgramEnding::exited;
    case ProcessFate::signalled: return ProgramEnding::signalled;
    case ProcessFate::timed_out: return ProgramEnding::timed_out;
    case ProcessFate::stopped: return ProgramEnding::stopped;
    case ProcessFate::unkillable: return ProgramEnding::unkillable;
    case ProcessFate::not_started: break;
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
      stand_in_(with_probe(std::move(plan), timeout), program.driver_) {}

ProgramRun Program::Launch::run(ProcessSpec streams) const {
  const Variables inherited = own_environment();
  streams.arguments = program_->command_;
  streams.arguments.front() = program_->file_;
  streams.environment = environment_of({.set = stand_in_.variables(inherited)}, inherited);
  streams.timeout =
      timeout_ ? *timeout_ + time_to_probe : Seconds(std::numeric_limits<double>::infinity());

  ProcessEnd end = run_process(streams, *program_->stop_);
  // The probe may have disturbed a program that ended after the deadline.
  const bool ended_itself = end.fate == ProcessFate::exited || end.fate == ProcessFate::signalled;
  if (ended_itself && timeout_ && end.duration > *timeout_) {
    end.fate = ProcessFate::timed_out;
  }
  return {.end = {.ending = ending_of(end, program_->command_.front()),
                  .code = end.code,
                  .text = describe(end),
                  .seconds = end.duration.count()},
          .log = stand_in_.log()};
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
