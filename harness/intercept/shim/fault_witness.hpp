#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>

#include "call.hpp"
#include "journal.hpp"
#include "kernel_names.hpp"

namespace cufault::shim {

/// Logs a process's first kernel fault, with the kernels that may have caused it.
class FaultWitness {
 public:
  /// If launches are `blocking`, each has ended before the next begins.
  FaultWitness(bool blocking, const Journal& journal) : blocking_(blocking), journal_(&journal) {}

  /// Call once a launch has returned, and before saw().
  void launched(const Kernel& kernel, CUstream stream, CUresult result);

  void waited_for(Wait what, CUstream stream);

  /// `function` is the entry point that gave the result to the program, or empty if none did.
  void saw(CUresult result, const char* function);

  [[nodiscard]] bool has_seen_fault() const { return has_seen_fault_; }

 private:
  /// A default stream has the same handle in every context, or on every thread.
  struct Queue {
    explicit Queue(CUstream handle);

    CUstream stream;
    CUcontext context;
    std::thread::id thread;

    bool operator==(const Queue&) const = default;
  };

  struct Suspect {
    const Kernel* kernel = nullptr;
    Queue queue;

    bool operator==(const Suspect&) const = default;
  };

  bool blocking_;
  const Journal* journal_;
  std::atomic<bool> has_seen_fault_{false};
  std::mutex mutex_;
  std::deque<Suspect> suspects_;  ///< The latest first.
  bool more_suspects_ = false;
};

}  // namespace cufault::shim
