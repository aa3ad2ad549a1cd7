#include <algorithm>
#include <iterator>
#include <utility>

#include <cufault/base/text.hpp>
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
  std::ranges::copy_if(run.log.all<ToolFinding>(), std::back_inserter(report.findings),
                       [&](const ToolFinding& logged) { return logged.tool == named.name; });
  if (report.conclusion.exit_code == exit_code::ok) {
    report.conclusion = std::ranges::any_of(report.findings, &ToolFinding::failed)
                            ? Conclusion{exit_code::finding, ""}
                            : conclude_if_failed(run).value_or(Conclusion{});
  }
  return report;
}

/// What overrides every tool's conclusion.
std::optional<Conclusion> conclude_if_invalid(const ProgramRun& run, int signal) {
  if (auto cut_short = conclude_if_cut_short(signal, find_gpu_hang(run))) {
    return cut_short;
  }
  if (!run.log.errors.empty()) {
    return Conclusion{exit_code::unhealthy, concat("Not done: ", join(run.log.errors, "; "), ".")};
  }
  return conclude_if_no_gpu(run.log);
}

/// A part of the program that was not checked. Beside something worse, it is only a note.
void add_gap(ToolRecord& record, const Conclusion& gap) {
  if (exit_code::worse(record.conclusion.exit_code, gap.exit_code) == gap.exit_code) {
    record.conclusion = gap;
  } else {
    record.notes.push_back(gap.reason);
  }
}

}  // namespace

void add_report(ToolRecord& record, ToolReport report) {
  for (ToolFinding& finding : std::exchange(report.findings, {})) {
    finding.tool = report.tool;
    record.findings.push_back(std::move(finding));
  }
  const int so_far = record.conclusion.exit_code;
  if (exit_code::worse(so_far, report.conclusion.exit_code) != so_far) {
    record.conclusion = report.conclusion;
  }
  record.reports.push_back(std::move(report));
}

void add_reports(ToolRecord& record, const std::vector<NamedTool>& tools, const ProgramRun& run,
                 int signal) {
  record.end = run.end;
  for (const NamedTool& tool : tools) {
    add_report(record, report_of(tool, run));
  }
  for (const CallSite& thread : run.end.hung_threads) {
    record.findings.push_back(
        {.tool = "timeout",
         .kind = "hang",
         .message = "at the timeout, a thread was at " + describe_location(thread),
         .details = {{"last call", thread.function}},
         .site = thread});
  }
  if (const auto unreached = conclude_if_unreached(run)) {
    add_gap(record, *unreached);
  }
  if (const auto left_running = conclude_if_left_running(run)) {
    add_gap(record, *left_running);
  }
  record.conclusion = conclude_if_invalid(run, signal).value_or(record.conclusion);
}

ToolRecord run_under(const std::vector<NamedTool>& tools, const std::vector<std::string>& command,
                     std::optional<Seconds> timeout, int output, const StopFlag& stop) {
  const Program program(command);
  ToolRecord record{program.new_record()};
  const ShimFolder folder(plan_for(tools), program.driver(), timeout);
  ProgramRun run = program.run(folder, {.attached_output = output}, stop);
  run.may_fail =
      std::ranges::any_of(tools, [](const auto& each) { return each.tool->injects_failures(); });
  // Even after an interrupt, which is how a server is ended.
  record.notes = symbolize(run.log, StopFlag());
  record.seconds = run.end.seconds;
  record.complete = stop.signal() == 0;
  record.gpu = run.log.gpu ? assess(*run.log.gpu) : record.gpu;
  add_reports(record, tools, run, stop.signal());
  return record;
}

}  // namespace cufault
