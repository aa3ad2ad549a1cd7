#include <algorithm>
#include <iterator>

#include <cufault/base/function_name.hpp>
#include <cufault/base/text.hpp>
#include <cufault/launcher/site_text.hpp>
#include <cufault/launcher/tool_output.hpp>

namespace cufault {
namespace {

std::string finding_text(const ToolFinding& finding) {
  return report_line(finding.message) + (finding.failed ? detail_lines(details_of(finding)) : "");
}

/// The first few of each kind, so that many leaks cannot push out a fault.
std::string findings_text(std::vector<ToolFinding> findings) {
  std::string text;
  while (!findings.empty()) {
    const auto is_of_first_kind = [first = findings.front()](const ToolFinding& each) {
      return each.tool == first.tool && each.kind == first.kind;
    };
    std::vector<ToolFinding> alike;
    std::ranges::copy_if(findings, std::back_inserter(alike), is_of_first_kind);
    std::erase_if(findings, is_of_first_kind);
    text += first_entries(alike, max_entries_shown, finding_text, report_prefix);
  }
  return text;
}

}  // namespace

std::vector<Detail> details_of(const ToolFinding& finding) {
  std::vector<Detail> details{{"kernel", bare_name(finding.kernel)}};
  for (const auto& [label, text] : finding.details) {
    details.push_back({label, text});
  }
  details.push_back({finding.site_label, stack_text(finding.site)});
  return details;
}

std::string notes_of(const ProgramRecord& record) {
  std::string text;
  for (const std::string& note : record.notes) {
    text += "note: " + one_line(note) + '\n';
  }
  return text;
}

std::string tool_text(const ToolRecord& record) {
  std::string text;
  for (const ToolReport& report : record.reports) {
    text += report.text;
  }
  const std::string& reason = record.conclusion.reason;
  const bool reason_has_ending = reason.find(record.end.text) != std::string::npos;
  return text + findings_text(record.findings) + notes_of(record) +
         (reason_has_ending ? "" : report_line("The program ", record.end.text, ".")) +
         (reason.empty() ? "" : report_line(reason));
}

}  // namespace cufault
