#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/fence/messages.hpp>
#include <cufault/intercept/shim_log.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/launcher/tool_command.hpp>

namespace cufault {

void add_fence_to(ShimPlan& plan, const FenceSettings& settings);

ToolReport fence_report(const ProgramRun& run, const FenceSettings& settings);

/// The fence's part of a run's log.
struct FenceLog {
  explicit FenceLog(const ShimLog& log);

  /// Why some allocation got no guard pages, though it is of a kind that should have.
  [[nodiscard]] std::optional<Unfenced> find_gap() const;

  FenceCounters counters;
  std::vector<KernelFault> faults;
  std::vector<RedzoneWrite> redzone_writes;
  std::vector<Leak> leaks;               ///< The largest first.
  std::vector<std::uint64_t> ipc_sites;  ///< The site of each IpcFailure, once.
};

std::string_view describe(Unfenced reason);

/// "a write past the end of an allocation of 4000 bytes: 4 bytes changed, the nearest at ...".
std::string describe(const RedzoneWrite& write);

/// "4000 bytes in 1 allocation".
std::string describe(const Leak& leak);

}  // namespace cufault
