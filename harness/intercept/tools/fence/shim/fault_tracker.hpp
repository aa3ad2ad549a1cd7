#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "core_dump_watch.hpp"
#include "fault_report.hpp"
#include "fence_state.hpp"

namespace cufault::shim {

/// Notices a process's first kernel fault, logs it, and sees that the program gets its error.
class FaultTracker {
 public:
  explicit FaultTracker(FenceState& state);

  /// Call whenever the driver has been started. The first call arms the core dump.
  void start();

  /// Forked after the driver had started. Such a child cannot use the driver, and another thread
  /// may have held any lock at the fork.
  static bool is_forked_child() { return was_forked; }

  [[nodiscard]] bool dumps_core() const { return core_dump_.is_armed(); }

  /// Whether each launch has ended when it returns.
  [[nodiscard]] bool launches_block() const { return launches_block_; }

  void note_launch(RecentLaunch launch);

  /// Says that a group's check follows that launch.
  void note_check(std::uint64_t number);

  /// For when all work is known to have ended well, so that no launch so far can be a suspect.
  void forget_launches();

  /// Waits for the current context, and takes note of a fault.
  void wait_for_context();

  /// The part of a `check` request's answer that is about faults.
  void describe(Answer& answer);

  /// Returns what the program should get in place of `result`. `function` is the entry point that
  /// it called, or empty if it did not ask. `has_waited` says whether the call may have waited for
  /// work.
  CUresult review(CUresult result, const char* function, bool has_waited);

  [[nodiscard]] bool has_seen_fault() const { return has_seen_fault_; }

 private:
  CUresult log_fault(CUresult error, const char* function);

  static inline constinit std::atomic<bool> was_forked{false};

  FenceState* state_;
  std::once_flag has_started_;
  bool launches_block_;
  CoreDumpWatch core_dump_;
  std::mutex launches_mutex_;
  std::vector<std::optional<RecentLaunch>> launches_;  ///< A ring.
  std::mutex fault_mutex_;
  std::atomic<bool> has_seen_fault_{false};
  CUresult error_ = CUDA_SUCCESS;
  /// A sticky error that is no kernel's, as of failing hardware.
  std::atomic<CUresult> other_error_{CUDA_SUCCESS};
};

}  // namespace cufault::shim
