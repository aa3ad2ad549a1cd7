#pragma once

#include <string>
#include <vector>

#include <cufault/intercept/shim_plan.hpp>
#include <cufault/intercept/tool_finding.hpp>
#include <cufault/launcher/program_run.hpp>
#include <cufault/record/json_writing.hpp>

namespace cufault {

/// All that a tool has to say about a run.
struct ToolReport {
  std::string tool{};  ///< The launcher fills this in, here and in the findings.
  std::string text{};  ///< What it did, as report_line()s. Its findings are printed after it.
  Json json = Json::object();  ///< Its own members of the record.
  std::vector<ToolFinding> findings{};
  /// If this is left as success, a failed finding or a failed program still makes it a failure.
  Conclusion conclusion{};
};

/// The half of a tool that runs in cufault.
class HostTool {
 public:
  HostTool() = default;
  HostTool(const HostTool&) = delete;
  HostTool(HostTool&&) = delete;
  HostTool& operator=(const HostTool&) = delete;
  HostTool& operator=(HostTool&&) = delete;
  virtual ~HostTool() = default;

  /// Asks for its shim half.
  virtual void add_to(ShimPlan& plan) const = 0;

  /// If so, it goes before the other tools, which then do not see the calls that it refuses; and
  /// the program may rightly exit with an error.
  [[nodiscard]] virtual bool injects_failures() const { return false; }

  /// The log's frames already have their names.
  [[nodiscard]] virtual ToolReport report(const ProgramRun& run) const = 0;
};

}  // namespace cufault
