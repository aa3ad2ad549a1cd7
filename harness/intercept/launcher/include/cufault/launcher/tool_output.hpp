#pragma once

#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/launcher/tool_run.hpp>
#include <cufault/model/details.hpp>

// A run under tools as text, JSON and JUnit.

namespace cufault {

/// A report comes among the program's own output, so each of its lines says whose it is.
inline constexpr const char* report_prefix = "cufault: ";

/// Of a list in a report's text.
inline constexpr std::size_t max_entries_shown = 5;

std::string report_line(const auto&... parts) {
  return report_prefix + one_line(concat(parts...)) + '\n';
}

/// The rows that go under a report_line().
inline std::string detail_lines(const std::vector<Detail>& details) {
  return format_details(details, 4);
}

std::vector<Detail> details_of(const ToolFinding& finding);

std::string notes_of(const ProgramRecord& record);

std::string tool_text(const ToolRecord& record);
std::string tool_json(const ToolRecord& record);
std::string tool_junit(const ToolRecord& record);

}  // namespace cufault
