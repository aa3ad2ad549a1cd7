#include <algorithm>
#include <cerrno>
#include <csignal>
#include <limits>
#include <utility>

#include <cufault/base/redaction.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/intercept/hang_probe.hpp>
#include <cufault/launcher/follow_format.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/machine/survey.hpp>
#include <cufault/system/host.hpp>

#include "bypass_watch.hpp"

namespace cufault {
namespace {

namespace fs = std::filesystem;

/// How long the shim has after the deadline to see the GPU finish: as long as a kernel may take
/// before a display's watchdog would end it.
constexpr Seconds time_to_probe{2};

/// For what a program does not wait for: the `tee` of `exec > >(tee log)` may still be writing.
constexpr Seconds time_for_leftovers{10};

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

std::vector<CallSite> hung_threads_in(ShimLog log, const StopFlag& stop) {
  symbolize(log, stop);
  std::vector<CallSite> threads;
  for (HungThread& thread : log.all<HungThread>()) {
    if (thread.site != CallSite{}) {
      threads.push_back(std::move(thread.site));
    }
  }
  return threads;
}

}  // namespace

Program::Program(std::vector<std::string> command)
    : command_(std::move(command)), file_(locate(command_.front())), driver_(find_real_driver()) {}

ProgramRecord Program::new_record() const {
  ProgramRecord record{
      .command = Redactor(command_, own_environment()).command(),
      .machine = this_machine({}),
      .gpu = {.reason = "the program did not use one", .facts = {.libcuda = driver_}},
      .started = std::chrono::system_clock::now()};
  // A user's own program gets every CUDA_* variable.
  CudaSettings& settings = record.machine.cuda_settings;
  settings.kept.merge(settings.neutralised);
  return record;
}

ProgramRun Program::run(const ShimFolder& folder, ProcessSpec spec, const StopFlag& stop) const {
  Variables inherited = std::move(spec.environment);
  inherited.merge(own_environment());
  spec.environment = environment_of({.set = folder.variables(inherited)}, inherited);
  std::string& preloaded = spec.environment["LD_PRELOAD"];
  preloaded = colon_list(preloaded, folder.folder() / follow_file::library);
  if (!spec.arguments.empty()) {
    spec.arguments.push_back(std::exchange(preloaded, ""));
  }
  spec.arguments.push_back(file_);
  spec.arguments.insert(spec.arguments.end(), command_.begin() + 1, command_.end());
  BypassWatch watch(folder.folder());
  spec.on_tick = [&watch](int reaper) { return watch.look(reaper); };
  const Seconds timeout =
      folder.timeout().value_or(Seconds(std::numeric_limits<double>::infinity()));
  spec.timeout = timeout + time_to_probe;
  spec.linger = time_for_leftovers;

  ProcessEnd end = run_process(spec, stop);
  if (end.status == ProcessStatus::not_started) {
    throw CommandError(
        exit_code::usage,
        concat('\'', command_.front(), "' ", describe(end),
               end.code == ENOENT ? "; see whether the interpreter of its #! line exists" : ""));
  }
  // The probe may have disturbed a program that ended after the deadline.
  if ((end.status == ProcessStatus::exited || end.status == ProcessStatus::signalled) &&
      end.duration > timeout) {
    end.status = ProcessStatus::timed_out;
  }
  ProgramRun run{.end = {end.status, end.code, describe(end), end.duration.count()},
                 .log = folder.log(),
                 .unreached = watch.found(),
                 .left_running = end.left_running};
  if (run.end.hung()) {
    run.end.hung_threads = hung_threads_in(run.log, stop);
  }
  return run;
}

bool ProgramEnd::crashed() const {
  constexpr std::array crashes{SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
  return ending == ProcessStatus::signalled ||
         (ending == ProcessStatus::exited &&
          std::ranges::count(crashes, code - exit_code::signal_base) > 0);
}

std::optional<std::string> find_gpu_hang(const ProgramRun& run) {
  if (run.end.ending == ProcessStatus::unkillable) {
    return "the program could not be killed, so it may be stuck in the driver";
  }
  const auto probe = run.log.counters<HangProbeCounters>();
  if (run.end.hung() && probe.late_processes > probe.idle_processes) {
    return "the program hung with GPU work pending, so a kernel may be hung";
  }
  return std::nullopt;
}

std::optional<Conclusion> conclude_if_no_gpu(const ShimLog& log) {
  if (!log.gpu || log.gpu->error == 0) {
    return std::nullopt;
  }
  const GpuStatus status = assess(*log.gpu);
  if (status.state == GpuState::absent) {
    return Conclusion{exit_code::nothing_tested,
                      concat("Nothing was tested: ", status.reason, ".")};
  }
  return Conclusion{exit_code::unhealthy,
                    concat("The driver does not start: ", error_name(log.gpu->error), ".")};
}

std::optional<Conclusion> conclude_if_unreached(const ProgramRun& run) {
  if (!run.unreached) {
    return std::nullopt;
  }
  return Conclusion{exit_code::nothing_tested,
                    concat("Not tested: ", *run.unreached,
                           " used the GPU without the shim. Have its launcher pass LD_PRELOAD on, "
                           "or put that launcher in front of cufault. If it loads a driver of its "
                           "own, put that driver's folder on LD_LIBRARY_PATH.")};
}

std::optional<Conclusion> conclude_if_left_running(const ProgramRun& run) {
  if (!run.left_running) {
    return std::nullopt;
  }
  return Conclusion{exit_code::nothing_tested,
                    concat("The program left ", *run.left_running,
                           " running, and cufault killed it. Have the program wait for it or end "
                           "it, or start it before cufault.")};
}

std::optional<Conclusion> conclude_if_failed(const ProgramRun& run) {
  const ProgramEnd& end = run.end;
  const bool has_failed = run.may_fail ? end.crashed() || end.hung() : !end.succeeded();
  if (!has_failed) {
    return std::nullopt;
  }
  return Conclusion{exit_code::finding, concat("The program ", end.text, ".")};
}

}  // namespace cufault
