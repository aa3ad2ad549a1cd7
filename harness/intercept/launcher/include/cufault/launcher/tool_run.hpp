#pragma once

#include <unistd.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <cufault/launcher/host_tool.hpp>
#include <cufault/launcher/program_record.hpp>
#include <cufault/system/process.hpp>

namespace cufault {

struct NamedTool {
  std::string name;
  std::unique_ptr<HostTool> tool;
};

/// One run of a program under any tools.
struct ToolRecord : ProgramRecord {
  ProgramEnd end{};
  std::vector<ToolReport> reports{};    ///< The command's own tool first.
  std::vector<ToolFinding> findings{};  ///< The tools', moved here, and where the program hung.
};

/// A user's program that keeps this process's standard streams.
struct AttachedCommand {
  std::vector<std::string> words{};
  std::optional<Seconds> timeout{};
  int output = STDOUT_FILENO;  ///< Where its standard output goes.
};

/// Throws a CommandError if there is no such program, or no driver.
ToolRecord run_under(const std::vector<NamedTool>& tools, const AttachedCommand& command,
                     const StopFlag& stop);

/// Adds what the tools make of the run. `signal` is the one that interrupted cufault, or 0.
void add_reports(ToolRecord& record, const std::vector<NamedTool>& tools, const ProgramRun& run,
                 int signal);

}  // namespace cufault
