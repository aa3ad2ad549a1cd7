#include <algorithm>
#include <csignal>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/launcher/program_run.hpp>

namespace cufault {
namespace {

Conclusion program_failed(const ProgramEnd& end) {
  return {exit_code::finding, concat("The program ", end.text, ".")};
}

std::optional<Conclusion> conclude_if_troubled(const ProgramRun& run, int signal) {
  if (auto cut_short = conclude_if_cut_short(signal, find_danger(run))) {
    return cut_short;
  }
  if (!run.log.troubles.empty()) {
    return Conclusion{exit_code::unhealthy,
                      concat("Not done: ", join(run.log.troubles, "; "), ".")};
  }
  return conclude_if_no_gpu(run.log);
}

}  // namespace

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
  if (run.end.hung() && run.log.is_open(Milestone::probe_begun, Milestone::probe_ended)) {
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

Conclusion conclude_injection(const std::vector<Rule>& rules, const ProgramRun& run, int signal) {
  if (auto troubled = conclude_if_troubled(run, signal)) {
    return *troubled;
  }
  if (run.end.crashed() || run.end.hung()) {
    return program_failed(run.end);
  }
  std::vector<std::string> idle;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    if (run.log.counters.rules.at(index).fired == 0) {
      idle.push_back(concat('\'', rules[index].text, '\''));
    }
  }
  if (idle.empty()) {
    return {};
  }
  return {exit_code::nothing_tested, concat("Not tested: ", first_few(idle), " never fired.")};
}

Conclusion conclude_fence(const ProgramRun& run, bool fails_on_leaks, int signal) {
  if (auto troubled = conclude_if_troubled(run, signal)) {
    return *troubled;
  }
  const ShimLog& log = run.log;
  if (!log.shared_sites.empty()) {
    std::vector<std::string> sites(log.shared_sites.size());
    std::ranges::transform(log.shared_sites, sites.begin(), site_id_text);
    return {exit_code::unhealthy, concat("Fenced memory cannot be shared with another process. To "
                                         "leave those allocations out, add --except ",
                                         join(sites, ","))};
  }
  if (!log.faults.empty() || !log.slack_writes.empty() || (fails_on_leaks && !log.leaks.empty())) {
    return {exit_code::finding, ""};
  }
  if (log.counters.fenced == 0) {
    return {exit_code::nothing_tested, "Nothing was tested: no allocation was fenced."};
  }
  if (!run.end.succeeded()) {
    return program_failed(run.end);
  }
  if (log.find_gap_in_fence() || log.is_open(Milestone::fence_raised, Milestone::fence_checked)) {
    return {exit_code::nothing_tested, "Nothing was found, but not all was checked."};
  }
  return {};
}

std::string describe(const SlackWrite& write) {
  const std::uint64_t size = write.site.bytes.value_or(0);
  return concat("a write ", write.offset < 0 ? "before the start" : "past the end",
                " of an allocation of ", count_of(size, "byte"), ": ",
                count_of(write.changed, "byte"), " changed, the nearest at offset ", write.offset);
}

std::string describe(const Leak& leak) {
  return concat(count_of(leak.bytes, "byte"), " in ", count_of(leak.count, "allocation"));
}

}  // namespace cufault
