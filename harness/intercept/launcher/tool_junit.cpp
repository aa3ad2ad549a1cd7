#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/junit_document.hpp>

namespace cufault {

std::string tool_junit(const ToolRecord& record) {
  JunitDocument document(record.machine, record.gpu, record.started, record.seconds);
  const pugi::xml_node suite =
      document.add_suite(record.reports.front().tool + ' ' + shell_command(record.command));
  // A test for each tool, so that a run with no finding is not an empty file.
  for (const ToolReport& report : record.reports) {
    const pugi::xml_node test = add_test(suite, report.tool, 0);
    const auto& [code, reason] = report.conclusion;
    if (code != exit_code::ok) {
      add_problem(test, code == exit_code::finding ? "failure" : "error", concat("exit ", code),
                  reason.empty() ? "It has findings." : reason, report.text);
    }
  }
  std::size_t number = 0;  // Viewers merge tests of one name.
  for (const ToolFinding& finding : record.findings) {
    const pugi::xml_node test = add_test(
        suite, concat(finding.kind, ' ', ++number, " at ", describe_place(finding.site)), 0);
    if (const Frame* const source = source_frame(finding.site)) {
      set_source(test, source->file, source->line);
    }
    add_problem(test, finding.failed ? "failure" : "skipped", finding.kind, finding.message,
                format_details(details_of(finding), 0));
  }
  return std::move(document).finish(record.conclusion, true);
}

}  // namespace cufault
