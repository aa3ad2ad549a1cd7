#pragma once

#include <string>
#include <vector>

#include <cufault/inject/rule.hpp>
#include <cufault/launcher/host_tool.hpp>

namespace cufault {

/// A rule's text, and its error or 0.
Json rule_json(const std::string& text, int error);

ToolReport report_injection(const std::vector<Rule>& rules, const ProgramRun& run);

}  // namespace cufault
