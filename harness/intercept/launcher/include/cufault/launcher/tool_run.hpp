#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cufault/launcher/tool_command.hpp>

namespace cufault {

struct NamedTool {
  std::string name;
  std::unique_ptr<HostTool> tool;
};

/// One run of a program under any tools.
struct ToolRecord : ProgramRecord {
  ProgramEnd end{};
  std::vector<ToolReport> reports{};    ///< The command's own tool first.
  std::vector<ToolFinding> findings{};  ///< Every tool's findings, and any hang location.
};

/// Runs the command once. It keeps this process's standard streams, except that its standard output
/// goes to the descriptor `output`. Throws a CommandError if there is no such program, or no
/// driver.
ToolRecord run_under(const std::vector<NamedTool>& tools, const std::vector<std::string>& command,
                     std::optional<Seconds> timeout, int output, const StopFlag& stop);

/// Moves the report's findings to the record's, whose conclusion becomes the worse of the two.
void add_report(ToolRecord& record, ToolReport report);

/// Adds each tool's report of the run. `signal` is the signal that interrupted cufault, or 0.
void add_reports(ToolRecord& record, const std::vector<NamedTool>& tools, const ProgramRun& run,
                 int signal);

}  // namespace cufault
