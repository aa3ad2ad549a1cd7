#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include <cufault/recovery/supervisor.hpp>

#include "ladder/workers.hpp"
#include "workers/worker_process.hpp"

namespace cufault::recovery {

/// What a pool's slots share. Nothing is published while `mutex` is held.
struct PoolState {
  Reporter* reporter;
  WorkerOptions options;
  ProcessSpec launch;
  std::mutex mutex{};
  std::condition_variable changed{};
};

/// Holds one worker, and has a thread that starts a new worker whenever the last has exited. So
/// there are never more contexts than slots. Call its functions with the pool's mutex held.
class Slot {
 public:
  using Lock = std::unique_lock<std::mutex>;

  explicit Slot(PoolState& pool);
  Slot(const Slot&) = delete;
  Slot(Slot&&) = delete;
  Slot& operator=(const Slot&) = delete;
  Slot& operator=(Slot&&) = delete;
  ~Slot();  ///< Waits for the worker to exit. Call without the mutex.

  [[nodiscard]] bool is_ready() const { return state_ == State::ready; }
  [[nodiscard]] bool is_exiting() const { return state_ == State::dismissed; }
  [[nodiscard]] Instant ready_since() const { return ready_since_; }

  /// Why the slot will have no worker soon: workers keep failing to start, or one is stuck.
  [[nodiscard]] std::optional<std::string> start_failure() const;

  /// The worker must be ready. `lock` is released during the attempt.
  Attempt attempt(const Request& request, Lock& lock);

  /// The worker gets no more requests, but keeps running until dismiss_if_retired().
  void retire();
  void dismiss_if_retired();
  void close();

 private:
  enum class State { empty, starting, ready, retired, dismissed, stuck };

  /// The request in progress.
  struct Task {
    std::optional<std::uint64_t> batch{};
    Instant began{};
    std::optional<Instant> first_error{};
    std::optional<Attempt> reply{};
  };

  void keep_filled();
  void run_worker(Lock& lock);
  void wait_for_stuck_worker(WorkerProcess& process, Lock& lock);
  void on_frame(Frame frame);
  void on_event(Event event);
  void on_reply(Frame frame);
  void on_end(const std::string& how);

  [[nodiscard]] bool has_dumped_core() const;
  void fail_task(ErrorClass error_class, std::string reason);
  void fail_start(const std::string& reason, Lock& lock);
  void announce(Event event, Lock& lock) const;
  void enter(State state);

  PoolState* pool_;
  bool is_closed_ = false;
  int early_exits_ = 0;    ///< Consecutive failed starts and early deaths, for the back-off.
  int failed_starts_ = 0;  ///< Consecutive.
  std::string why_not_started_;

  // The current worker.
  State state_ = State::empty;
  std::shared_ptr<WorkerProcess> process_;
  std::optional<int> pid_;
  std::filesystem::path core_dump_;  ///< Where it would write a core dump; may be empty.
  Instant started_;
  Instant ready_since_;
  std::optional<Task> task_;

  std::thread thread_;  // Last, since it starts at once.
};

}  // namespace cufault::recovery
