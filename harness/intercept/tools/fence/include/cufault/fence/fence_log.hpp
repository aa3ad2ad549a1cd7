#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <cufault/fence/messages.hpp>
#include <cufault/intercept/shim_log.hpp>

namespace cufault {

/// A fault with all that the log says about it.
struct FaultStory {
  KernelFault fault;
  CallSite device{};  ///< The faulting line, and the device functions that are inlined there.
  std::vector<FaultAllocation> allocations{};
};

/// The device memory that the program and its frameworks had, at their peaks.
struct GuardedShare {
  std::uint64_t bytes = 0;
  std::uint64_t with_guard_pages = 0;
  std::uint64_t with_redzones = 0;  ///< And no guard pages.

  /// Rounded down, so that 100 means all.
  [[nodiscard]] int percent() const;
};

/// The fence's part of a run's log.
struct FenceLog {
  explicit FenceLog(const ShimLog& log);

  /// Empty for 0.
  [[nodiscard]] CallSite stack(std::uint64_t id) const;

  /// Why some allocation got no guard pages, though it is of a kind that should have.
  [[nodiscard]] std::optional<Unfenced> find_gap() const;

  /// Whether any allocation had guard pages or redzones.
  [[nodiscard]] bool has_guarded_any() const;

  [[nodiscard]] GuardedShare share() const;

  FenceCounters counters;
  std::vector<FaultStory> faults;
  std::vector<RedzoneWrite> redzone_writes;
  std::vector<Leak> leaks;  ///< The largest first.
  std::vector<EvidentPool> pools;
  std::vector<std::uint64_t> ipc_sites;  ///< The site of each IpcFailure, once.
  bool has_texture_in_graph;

 private:
  std::map<std::uint64_t, CallSite> stacks_;
};

}  // namespace cufault
