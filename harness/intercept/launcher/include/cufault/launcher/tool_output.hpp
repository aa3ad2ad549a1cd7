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

/// The most entries of one list that a report's text shows.
inline constexpr std::size_t max_entries_shown = 5;

std::string report_line(const auto&... parts) {
  return report_prefix + one_line(concat(parts...)) + '\n';
}

/// The innermost frames that say anything.
std::vector<Frame> shown_frames(const CallSite& site);

/// Those, one a line.
std::string stack_text(const CallSite& site);

std::string notes_text(const ProgramRecord& record);

/// The members that start every record of a user's program.
Json program_record_json(const std::string& format, const ProgramRecord& record);
Json end_json(const ProgramEnd& end);
Json site_json(const CallSite& site);

/// Adds the site's `source` and `stack`.
Json with_stack(Json object, const CallSite& site);

std::string finding_text(const ToolFinding& finding);
Json finding_json(const ToolFinding& finding);
std::vector<Detail> details_of(const ToolFinding& finding);

/// For a command that adds to its record.
Json tool_document(const ToolRecord& record);

std::string tool_text(const ToolRecord& record);
std::string tool_json(const ToolRecord& record);
std::string tool_junit(const ToolRecord& record);

}  // namespace cufault
