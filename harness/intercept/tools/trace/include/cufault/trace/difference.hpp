#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <cufault/intercept/tool_finding.hpp>
#include <cufault/trace/trace_record.hpp>

namespace cufault {

/// Where the results of two traces part.
struct TraceDifference {
  std::size_t operation = 0;  ///< Its index, in the trace that has it first.
  bool is_in_after = true;    ///< Which trace that is.
  std::string name{};         ///< Its kernel, or its kind.
  std::string place{};        ///< "launch 500 of scale at main.cu:12".
  std::string before{};       ///< What each trace has there.
  std::string after{};
  bool were_inputs_equal = true;
  bool is_other_kernel = false;
  bool reaches_host = false;
  ToolFinding finding{};
};

struct TraceDiff {
  std::optional<TraceDifference> difference{};
  std::string inconclusive{};  ///< Without a difference: why the traces cannot be called the same.
  std::vector<std::string> warnings{};
  std::size_t operations = 0;  ///< Of the later trace, as is the timeline.
  std::array<std::size_t, Divergence::timeline_steps> timeline{};
};

TraceDiff diff_traces(const KeptTrace& before, const KeptTrace& after);

/// Traces that have the same fingerprint are the same. Others may be too.
std::uint64_t fingerprint_of(const KeptTrace& kept);

}  // namespace cufault
