#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include <cufault/shim/session.hpp>

namespace cufault::shim {

/// Logs a process's first kernel fault, with the kernels that may have caused it.
class FaultTracker {
 public:
  /// If launches are `blocking`, each has ended before the next begins.
  FaultTracker(bool blocking, Session& session)
      : blocking_(blocking), session_(&session), streams_(&session.streams()) {}

  /// Call once a launch has returned, and before note_result().
  void note_launch(const Kernel& kernel, CUstream stream, CUresult result);

  /// `function` is the entry point that gave the result to the program, or empty if none did.
  void note_result(CUresult result, const char* function);

  [[nodiscard]] bool has_seen_fault() const { return has_seen_fault_; }

 private:
  struct Suspect {
    const Kernel* kernel = nullptr;
    StreamPosition position;
  };

  void drop_finished_suspects();

  bool blocking_;
  const Session* session_;
  const StreamTable* streams_;
  std::atomic<bool> has_seen_fault_{false};
  std::mutex mutex_;
  std::deque<Suspect> suspects_;  ///< The latest first.
  bool more_suspects_ = false;
};

}  // namespace cufault::shim
