#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core_dump.hpp"
#include "fence_state.hpp"

namespace cufault::shim {

struct RecentLaunch {
  std::uint64_t number;
  LaunchFacts facts;
  StreamPosition position;  ///< Only its stream, unless no check will show when it has finished.
  bool is_checked;  ///< Whether the fence's kernel follows it, and so shows when it has finished.
  bool is_grouped;  ///< Whether a later launch's check may do so.
  bool is_graph;
  std::weak_ptr<const Capture> graph;
  bool has_finished = false;  ///< Known only at a fault.
};

/// Works out which of the launches faulted and on which allocation, and logs that with `fault`. The
/// launches are in their order.
void report_fault(KernelFault fault, const std::optional<DumpedFault>& dumped,
                  const std::vector<RecentLaunch>& launches, FenceState& state);

}  // namespace cufault::shim
