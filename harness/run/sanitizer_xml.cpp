#include <algorithm>
#include <array>

#include <pugixml.hpp>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/run/sanitizer_xml.hpp>

namespace cufault {
namespace {

Finding finding_of(std::string_view kind) {
  constexpr auto kinds = std::to_array<std::pair<std::string_view, Finding>>({
      {"Analysis", Finding::race},
      {"Api", Finding::api_error},
      {"Imprecise", Finding::kernel_exception},
      {"Initcheck", Finding::uninitialised_read},
      {"InitcheckApiError", Finding::uninitialised_read},
      {"Leak", Finding::leak},
      {"Precise", Finding::invalid_access},
      {"StackOverflow", Finding::stack_overflow},
      {"Stream-ordered race", Finding::race},
      {"Synccheck", Finding::bad_barrier},
  });
  const auto* const known = std::ranges::find(kinds, kind, [](auto entry) { return entry.first; });
  return known == kinds.end() ? Finding::other : known->second;
}

Report report_of(pugi::xml_node record) {
  const auto first = [&](const char* paths) { return record.select_node(paths).node(); };
  const std::string_view kind = record.child_value("kind");
  const std::string_view text = first("what/text | what/exception").child_value();
  const pugi::xml_node where = first("where | what/source/where");
  const Finding finding = finding_of(kind);
  return {.finding = finding,
          .text = finding == Finding::other ? concat(kind, ": ", text) : std::string(text),
          .kernel = where.child_value("func"),
          .file = where.child_value("path"),
          .line = parse_number(where.child_value("line"))};
}

}  // namespace

std::optional<Report> read_sanitizer_xml(std::string_view xml) {
  pugi::xml_document document;
  if (const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size()); !parsed) {
    throw UnreadableReport(concat(parsed.description(), " at byte ", parsed.offset));
  }
  const pugi::xml_node root = document.child("ComputeSanitizerOutput");
  if (!root) {
    throw UnreadableReport("it has no <ComputeSanitizerOutput>");
  }
  std::optional<Report> failed_call;
  for (const pugi::xml_node record : root.children("record")) {
    Report report = report_of(record);
    if (report.finding != Finding::api_error) {
      return report;
    }
    if (!failed_call) {
      failed_call = std::move(report);
    }
  }
  return failed_call;
}

}  // namespace cufault
