#pragma once

#include <string>

#include <cufault/intercept/tool_finding.hpp>
#include <cufault/trace/trace.hpp>

// How findings name a trace's operations and buffers.

namespace cufault {

/// "scale" for a kernel, and else "an upload", "a memset" and so on.
std::string operation_name(const TraceSite& site);

/// "scale at main.cu:12".
std::string describe(const TraceSite& site);

/// "launch 500 of scale at main.cu:12", counting that site's.
std::string describe_operation(const Trace& trace, const TraceEntry& entry);

/// "4000 bytes, argument 2".
std::string describe_buffer(const TraceEntry& entry);

/// "launched", "copied": what the site's stack shows.
std::string stack_label(const TraceSite& site);

/// Has the entry's kernel, its stack, its buffer and where that was allocated.
ToolFinding finding_at(const Trace& trace, const TraceEntry& entry, std::string kind,
                       std::string message);

}  // namespace cufault
