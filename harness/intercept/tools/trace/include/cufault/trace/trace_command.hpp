#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/launcher/tool_run.hpp>
#include <cufault/trace/non_finite.hpp>
#include <cufault/trace/trace_record.hpp>

namespace cufault {

struct TraceOptions {
  std::vector<std::string> command{};
  int runs = 2;
  std::optional<Seconds> timeout{};
  std::optional<NanSearch> nan{};
  std::vector<std::string> rules{};  ///< Of `inject`.
  bool isolates_files = true;
};

struct TraceRecord : ToolRecord {
  KeptTrace kept{};
};

/// Runs the program, and then again to learn what varies. The first run's standard output goes to
/// the descriptor `output`. Throws a CommandError if there is no such program, or no driver.
TraceRecord trace(const TraceOptions& options, int output, const StopFlag& stop);

/// The record with an empty list of operations, which is its last member.
std::string trace_record_json(const TraceRecord& record);

/// Has the frameworks take each array from the driver's stream-ordered allocator. Unlike
/// cudaMalloc, that keeps what the program says about streams, such as PyTorch's record_stream.
void add_stream_ordered_pools(ShimPlan& plan);

/// Why a trace does not show all that its run did, if it does not.
std::optional<std::string> find_trace_gap(const ShimLog& log, const Trace& trace);

}  // namespace cufault
