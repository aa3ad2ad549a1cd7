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
struct Board {
  Reporter* reporter;
  WorkerOptions options;
  ProcessSpec launch;
  std::mutex mutex{};
  std::condition_variable changed{};
};

/// A place for one worker, and a thread that fills it again whenever that one has ended. So there
/// are never more contexts than slots. Call its functions with the board's mutex held.
class Slot {
 public:
  using Lock = std::unique_lock<std::mutex>;

  explicit Slot(Board& board);
  Slot(const Slot&) = delete;
  Slot(Slot&&) = delete;
  Slot& operator=(const Slot&) = delete;
  Slot& operator=(Slot&&) = delete;
  ~Slot();  ///< Closes it, and waits for its worker to end. Without the mutex.

  [[nodiscard]] bool is_ready() const { return state_ == State::ready; }
  [[nodiscard]] bool is_leaving() const { return state_ == State::dismissed; }
  [[nodiscard]] Instant ready_since() const { return ready_since_; }

  /// Why no worker is to be expected of it, if so: they keep failing to start, or one is stuck.
  [[nodiscard]] std::optional<std::string> start_trouble() const;

  /// Its worker is ready. `lock` is given up meanwhile.
  Attempt attempt(const Request& request, Lock& lock);

  /// Its worker gets no more requests, but stays until dismiss_if_spent().
  void spend();
  void dismiss_if_spent();
  void close();

 private:
  enum class State { empty, starting, ready, spent, dismissed, stuck };

  /// The request in hand.
  struct Task {
    std::optional<std::uint64_t> batch{};
    Instant began{};
    std::optional<Instant> first_error{};
    std::optional<Attempt> reply{};
  };

  void keep_filled();
  void host_a_worker(Lock& lock);
  void outwait_stuck_worker(WorkerProcess& process, Lock& lock);
  void on_frame(Frame frame);
  void on_event(Event event);
  void on_reply(Frame frame);
  void on_end(const std::string& how);

  [[nodiscard]] bool has_dumped_core() const;
  void fail_task(ErrorClass error_class, std::string reason);
  void fail_start(const std::string& reason, Lock& lock);
  void announce(Event event, Lock& lock) const;
  void enter(State state);

  Board* board_;
  bool is_closed_ = false;
  int early_ends_ = 0;     ///< In a row: failed starts, and workers that soon died by themselves.
  int failed_starts_ = 0;  ///< In a row.
  std::string why_not_started_;

  // Of the present worker.
  State state_ = State::empty;
  std::shared_ptr<WorkerProcess> process_;
  std::optional<int> pid_;
  std::filesystem::path core_dump_;  ///< Where it would write one, if anywhere.
  Instant started_;
  Instant ready_since_;
  std::optional<Task> task_;

  std::thread reaper_;  // Last, since it starts at once.
};

}  // namespace cufault::recovery
