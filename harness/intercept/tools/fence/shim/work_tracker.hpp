#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "aligned_textures.hpp"
#include "check_groups.hpp"
#include "fault_tracker.hpp"
#include "fence_state.hpp"

namespace cufault::shim {

/// Surrounds each launch, copy and memset with the fence's own work on the same stream: waits for a
/// reused slot's earlier work, and a check of the redzones of the allocations that it was given.
class WorkTracker {
 public:
  WorkTracker(FenceState& state, FaultTracker& faults, CheckGroups& groups,
              AlignedTextures& textures)
      : state_(&state), faults_(&faults), groups_(&groups), textures_(&textures) {}

  CUresult run(const Event& event, const Run& next);

  /// A capture cannot depend on work outside it, so this first finishes what reused slots wait for.
  void prepare_capture(CUstream stream);

  [[nodiscard]] std::uint64_t launches() const { return launches_; }

 private:
  struct Address {
    CUdeviceptr value = 0;
    bool is_certain = true;  ///< False within a struct, whose padding may hold stale pointers.
  };

  /// A slot that the operation may touch.
  struct Target {
    SlotPointer slot;
    bool is_certain = true;
    std::uint32_t writer = 0;
    bool is_given = true;  ///< If not, it is only a new slot that needs preparing.
    bool is_filled_now = false;
    bool is_checked = false;
  };

  /// One operation, and what the fence queues around it.
  struct Plan {
    StreamId stream;
    std::uint64_t number = 0;  ///< 0 for a copy.
    LaunchFacts launch{};
    WorkKind kind = WorkKind::other;
    Origin origin{};
    std::uint32_t writer = 0;
    bool is_grouped = false;
    CapturePointer graph{};  ///< The one that it launches.
    std::vector<Target> targets{};
    Marks waits{};
    /// Resized slots' earlier redzones, which a kernel may have reached by an address from memory.
    std::vector<RedzoneCheck> former_checks{};
    std::shared_ptr<Mark> after_former_checks{};  ///< Null before a collective: the host checks.
    std::vector<RedzoneCheck> fills{};
    std::vector<RedzoneCheck> checks_before{};
    std::vector<RedzoneCheck> checks_after{};
  };

  Plan describe(const Event& event);
  void make_plan(Plan& plan, const Event& event, const std::vector<Address>& addresses) const;
  [[nodiscard]] std::vector<Address> addresses_in(const Event& event) const;
  CUresult capture(const Event& event, Plan& plan, const std::vector<Address>& addresses,
                   const Run& next);
  void add_targets(Plan& plan, const std::vector<Address>& addresses) const;
  void add_graph_targets(Plan& plan, CUgraphExec executable) const;
  static void add_pool_evidence(PoolEvidence& evidence, const Event& event, std::uint64_t launch,
                                const std::vector<Address>& addresses);
  void plan_preparation(Plan& plan) const;
  void plan_former_check(Plan& plan, Slot& slot) const;
  void plan_checks(Plan& plan) const;
  [[nodiscard]] bool can_group(const Plan& plan, const Event& event) const;
  [[nodiscard]] bool queue_preparation(const Plan& plan) const;
  void commit_to_group(const Plan& plan) const;
  /// It needs slots.lock().
  void commit(const Plan& plan, const MarkPointer& mark, bool is_filled) const;

  FenceState* state_;
  FaultTracker* faults_;
  CheckGroups* groups_;
  AlignedTextures* textures_;
  std::atomic<std::uint64_t> launches_{0};
};

}  // namespace cufault::shim
