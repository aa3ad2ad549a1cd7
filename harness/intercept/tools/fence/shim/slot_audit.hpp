#pragma once

#include <map>
#include <set>
#include <utility>

#include "coverage.hpp"
#include "fence_state.hpp"

namespace cufault::shim {

/// Logs what the host finds out about a slot: changed redzones, use as a pool, or a leak.
class SlotAudit {
 public:
  SlotAudit(FenceState& state, const Coverage& coverage) : state_(&state), coverage_(&coverage) {}

  /// The slot's context must be current, and its work finished.
  void check(const Slot& slot);

  void log_pool(StackId stack, std::uint64_t bytes, const Framework* framework);

  /// Only this one is called with slots.lock() held.
  void add_leak(const Slot& slot);
  void log_leaks();

 private:
  FenceState* state_;
  const Coverage* coverage_;
  std::map<StackId, Leak> leaks_;
  std::set<std::pair<const Framework*, StackId>> logged_pools_;
};

}  // namespace cufault::shim
