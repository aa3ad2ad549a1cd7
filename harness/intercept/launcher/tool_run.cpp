#include <algorithm>
#include <iterator>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/launcher/frame_names.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/launcher/tool_run.hpp>

namespace cufault {
namespace {

ShimPlan plan_for(const std::vector<NamedTool>& tools) {
  ShimPlan plan;
  for (const bool injects : {true, false}) {
    for (const auto& [name, tool] : tools) {
      if (tool->injects_failures() == injects) {
        tool->add_to(plan);
      }
    }
  }
  return plan;
}

ToolReport report_of(const NamedTool& named, const ProgramRun& run) {
  ToolReport report = named.tool->report(run);
  report.tool = named.name;
  for (ToolFinding& finding : report.findings) {
    finding.tool = named.name;
  }
  std::ranges::copy_if(run.log.all<ToolFinding>(), std::back_inserter(report.findings),
                       [&](const ToolFinding& logged) { return logged.tool == named.name; });
  if (report.conclusion.exit_code == exit_code::ok) {
    report.conclusion = std::ranges::any_of(report.findings, &ToolFinding::failed)
                            ? Conclusion{exit_code::finding, ""}
                            : conclude_if_failed(run).value_or(Conclusion{});
  }
  return report;
}

ToolFinding hang_finding(const CallSite& thread) {
  return {.tool = "timeout",
          .kind = "hang",
          .message = "at the timeout, a thread was at " + describe_place(thread),
          .details = {{"last call", thread.function}},
          .site = thread};
}

/// What makes any tool's verdict void.
std::optional<Conclusion> conclude_if_void(const ProgramRun& run, int signal) {
  if (auto cut_short = conclude_if_cut_short(signal, find_danger(run))) {
    return cut_short;
  }
  if (!run.log.errors.empty()) {
    return Conclusion{exit_code::unhealthy, concat("Not done: ", join(run.log.errors, "; "), ".")};
  }
  return conclude_if_no_gpu(run.log);
}

}  // namespace

void add_reports(ToolRecord& record, const std::vector<NamedTool>& tools, const ProgramRun& run,
                 int signal) {
  record.end = run.end;
  for (const NamedTool& tool : tools) {
    ToolReport& report = record.reports.emplace_back(report_of(tool, run));
    std::ranges::move(std::exchange(report.findings, {}), std::back_inserter(record.findings));
    const int so_far = record.conclusion.exit_code;
    if (exit_code::worse(so_far, report.conclusion.exit_code) != so_far) {
      record.conclusion = report.conclusion;
    }
  }
  std::ranges::transform(run.end.hung_threads, std::back_inserter(record.findings), hang_finding);
  record.conclusion = conclude_if_void(run, signal).value_or(record.conclusion);
}

ToolRecord run_under(const std::vector<NamedTool>& tools, const AttachedCommand& command,
                     const StopFlag& stop) {
  const Program program(command.words, stop);
  ToolRecord record;
  program.begin(record);
  ProgramRun run = Program::Launch(program, plan_for(tools), command.timeout)
                       .run({.attached_output = command.output});
  run.may_fail =
      std::ranges::any_of(tools, [](const auto& each) { return each.tool->injects_failures(); });
  // Even after an interrupt, which is how a server is ended.
  record.notes = name_frames(run.log.all_sites(), StopFlag());
  record.seconds = run.end.seconds;
  record.complete = stop.signal() == 0;
  note_gpu(record, run.log);
  add_reports(record, tools, run, stop.signal());
  return record;
}

}  // namespace cufault
