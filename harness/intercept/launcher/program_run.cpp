#include <algorithm>
#include <csignal>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/intercept/hang_probe.hpp>
#include <cufault/launcher/program_run.hpp>

namespace cufault {

bool ProgramEnd::crashed() const {
  constexpr std::array crashes{SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
  return ending == ProgramEnding::signalled ||
         (ending == ProgramEnding::exited &&
          std::ranges::count(crashes, code - exit_code::signal_base) > 0);
}

std::optional<std::string> find_danger(const ProgramRun& run) {
  if (run.end.ending == ProgramEnding::unkillable) {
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

std::optional<Conclusion> conclude_if_failed(const ProgramRun& run) {
  const ProgramEnd& end = run.end;
  const bool has_failed = run.may_fail ? end.crashed() || end.hung() : !end.succeeded();
  if (!has_failed) {
    return std::nullopt;
  }
  return Conclusion{exit_code::finding, concat("The program ", end.text, ".")};
}

}  // namespace cufault
