#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "fault_tracker.hpp"
#include "fence_state.hpp"

namespace cufault::shim {

/// Follows several launches with one check and one event. With its own, a launch costs the host
/// twice as much, and an eager training step is hundreds of short launches.
///
/// A group's mark is open until then. Only a reusable slot can wait so long for its check, since
/// the cache keeps a slot with an open mark as it is.
class CheckGroups {
 public:
  CheckGroups(FenceState& state, FaultTracker& faults) : state_(&state), faults_(&faults) {}

  /// Adds a launch that has been queued, and returns the group's mark. Both need slots.lock().
  MarkPointer add(const StreamId& stream, std::uint64_t launch,
                  std::span<const RedzoneCheck> checks);
  [[nodiscard]] bool is_full(const StreamId& stream) const;

  /// Queues the check of the stream's group, or of every group of the context. Call it before
  /// anything that waits for the stream, and before the stream is captured or destroyed.
  void flush(CUstream stream);
  void flush_all(CUcontext context);

  /// Returns once the mark has an event, which another thread may be recording.
  void close(const Mark& mark);

  void forget(CUcontext ended);

 private:
  struct Group {
    std::shared_ptr<Mark> mark;
    std::vector<RedzoneCheck> checks;
    std::size_t launches = 0;
    std::uint64_t last_launch = 0;
  };

  void flush(const StreamId& stream);

  FenceState* state_;
  FaultTracker* faults_;
  std::map<StreamId, Group> groups_;
  std::atomic<bool> has_any_{false};
};

}  // namespace cufault::shim
