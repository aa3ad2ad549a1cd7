#pragma once

#include <vector>

#include <cufault/inject/rule.hpp>
#include <cufault/launcher/tool_command.hpp>

namespace cufault {

/// Says how often each rule fired, and where.
ToolReport inject_report(const ProgramRun& run, const std::vector<Rule>& rules);

}  // namespace cufault
