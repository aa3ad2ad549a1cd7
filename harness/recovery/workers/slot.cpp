#include "workers/slot.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <utility>

#include <cufault/base/message.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "events/event_json.hpp"
#include "workers/core_dump.hpp"

namespace cufault::recovery {
namespace {

constexpr Seconds first_pause{0.1};
constexpr Seconds longest_pause{30};
constexpr Seconds settled_in{10};
constexpr Seconds time_to_leave{10};   ///< For a snapshot, and for tearing down the context.
constexpr Seconds between_looks{0.5};  ///< At a stuck worker.
constexpr int max_failed_starts = 3;
constexpr const char* is_stuck = "a worker could not be killed, and keeps its place until it ends";

Instant now() { return std::chrono::steady_clock::now(); }

Seconds pause_after(int early_ends) {
  return early_ends == 0 ? Seconds(0)
                         : std::min(first_pause * std::exp2(early_ends - 1), longest_pause);
}

/// For this thread and those that it starts: a SIGTERM is for the service's own threads, and a
/// SIGPIPE from the workers' output must not end it.
void block_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int crash : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) {
    sigdelset(&signals, crash);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

Slot::Slot(Board& board) : board_(&board), reaper_(&Slot::keep_filled, this) {}

Slot::~Slot() {
  {
    const Lock lock(board_->mutex);
    close();
  }
  reaper_.join();
}

std::optional<std::string> Slot::start_trouble() const {
  if (state_ == State::stuck) {
    return is_stuck;
  }
  return failed_starts_ >= max_failed_starts ? std::optional(why_not_started_) : std::nullopt;
}

Attempt Slot::attempt(const Request& request, Lock& lock) {
  const std::shared_ptr<WorkerProcess> process = process_;
  Task& task = task_.emplace(Task{.batch = request.batch, .began = now()});
  early_ends_ = 0;  // It has lived to be used, so whatever kept others from starting is over.
  const Seconds limit = board_->options.batch_timeout;
  const Instant deadline = task.began + limit;

  lock.unlock();
  process->send(request.batch ? FrameKind::batch : FrameKind::probe, request.bytes, deadline);
  lock.lock();

  const auto has_reply = [&] { return task.reply.has_value(); };
  if (!board_->changed.wait_for(lock, deadline - now(), has_reply)) {
    const std::string reason = concat("the worker gave no answer in ", limit.count(), " s");
    fail_task(ErrorClass::sticky, reason);
    process->stop();
    if (is_ready()) {
      enter(State::dismissed);
      announce({.kind = EventKind::worker_lost, .message = reason, .batch = task.batch}, lock);
    }
  }
  Attempt reply = std::move(task.reply).value_or(Attempt{});
  task_.reset();
  return reply;
}

void Slot::spend() {
  if (is_ready()) {
    enter(State::spent);
  }
}

void Slot::dismiss_if_spent() {
  if (state_ == State::spent) {
    enter(State::dismissed);
  }
}

void Slot::close() {
  is_closed_ = true;
  board_->changed.notify_all();
}

void Slot::keep_filled() {
  block_signals();
  Lock lock(board_->mutex);
  while (!board_->changed.wait_for(lock, pause_after(early_ends_), [&] { return is_closed_; })) {
    pid_.reset();
    started_ = now();
    enter(State::starting);
    try {
      ProcessSpec launch = board_->launch;
      core_dump_ = ask_for_core_dump(board_->options, launch);
      process_ = std::make_shared<WorkerProcess>(
          std::move(launch), WorkerProcess::Listeners{std::bind_front(&Slot::on_frame, this),
                                                      std::bind_front(&Slot::on_end, this)});
    } catch (const std::exception& error) {
      fail_start(error.what(), lock);
      enter(State::empty);
      continue;
    }
    host_a_worker(lock);
  }
}

/// Returns once the worker's listener is gone, and its process too unless the slot is closed.
void Slot::host_a_worker(Lock& lock) {
  std::condition_variable& changed = board_->changed;
  const Seconds limit = board_->options.start_timeout;
  if (!changed.wait_for(lock, limit, [&] { return state_ != State::starting || is_closed_; })) {
    process_->stop();
    fail_start(concat("it was not ready in ", limit.count(), " s"), lock);
  }
  const auto is_gone = [&] { return state_ == State::empty; };
  changed.wait(lock, [&] { return state_ == State::dismissed || is_gone() || is_closed_; });

  if (!is_gone()) {
    // One that is still starting would not look for its dismissal until it was ready.
    const Seconds patience = state_ == State::starting ? Seconds(0) : time_to_leave;
    enter(State::dismissed);
    process_->dismiss();
    changed.wait_for(lock, patience, is_gone);
  }
  const std::shared_ptr<WorkerProcess> process = std::move(process_);
  lock.unlock();
  process->stop();
  process->join();
  lock.lock();
  if (process->lingers()) {
    outwait_stuck_worker(*process, lock);
  }
}

/// It still has its context, and on a GPU that is wedged each successor would stick beside it.
void Slot::outwait_stuck_worker(WorkerProcess& process, Lock& lock) {
  enter(State::stuck);
  announce({.kind = EventKind::worker_stuck, .message = is_stuck}, lock);
  while (!is_closed_ && process.lingers()) {
    board_->changed.wait_for(lock, between_looks);
  }
  enter(State::empty);
}

void Slot::on_frame(Frame frame) {
  board_->reporter->counters().calls += frame.calls;
  switch (frame.kind) {
    case FrameKind::hello: {
      const Lock lock(board_->mutex);
      pid_ = parse_number(frame.payload);
      return;
    }
    case FrameKind::event: on_event(parse_event(frame.payload)); return;
    case FrameKind::done:
    case FrameKind::failed: on_reply(std::move(frame)); return;
    case FrameKind::batch:
    case FrameKind::probe: break;
  }
  throw ProtocolError("a worker sent a request");
}

void Slot::on_event(Event event) {
  Lock lock(board_->mutex);  // Before the clocks are read, so that no task begins after `heard`.
  const Seconds age = time_now() - event.time;
  const Instant heard = now();
  const bool is_of_task = task_ && !task_->reply;
  if (is_of_task) {
    event.batch = task_->batch;
    if (event.failure && !task_->first_error) {
      // The clamp is for a wall clock that was set meanwhile.
      task_->first_error = std::clamp(heard - age, task_->began, heard);
    }
  }
  lock.unlock();
  board_->reporter->publish(event);
  lock.lock();

  // Its reply would come only after its snapshot, and no result of it can be trusted.
  if (event.failure && needs_new_process(event.failure->error_class) && is_ready()) {
    enter(task_ ? State::spent : State::dismissed);
    fail_task(event.failure->error_class, event.message);
  }
}

void Slot::on_reply(Frame frame) {
  Lock lock(board_->mutex);
  if (has_dumped_core()) {
    return;  // A kernel has faulted, whatever it says, and the driver is about to abort it.
  }
  const bool is_done = frame.kind == FrameKind::done;
  if (state_ == State::starting && !is_done) {
    fail_start(frame.payload, lock);
  } else if (state_ == State::starting) {
    failed_starts_ = 0;
    ready_since_ = now();
    enter(State::ready);
    announce({.kind = EventKind::worker_ready,
              .message = "a worker is ready",
              .duration = ready_since_ - started_},
             lock);
  } else if (is_ready() && task_ && !task_->reply) {
    if (is_done) {
      task_->reply = {.text = std::move(frame.payload)};
      board_->changed.notify_all();
      return;
    }
    const bool gave_wrong_probe = !task_->batch && frame.error_class != ErrorClass::transient;
    if (needs_new_process(frame.error_class) || gave_wrong_probe) {
      spend();
    }
    fail_task(frame.error_class, std::move(frame.payload));
  }
}

void Slot::on_end(const std::string& how) {
  Lock lock(board_->mutex);
  if (has_dumped_core()) {
    announce({.kind = EventKind::core_dump,
              .message = "a kernel faulted, and its core dump is " + one_line(core_dump_.string()),
              .batch = task_ ? task_->batch : std::nullopt,
              .path = core_dump_},
             lock);
  }
  if (state_ == State::starting) {
    fail_start("it " + how, lock);
  } else if (is_ready()) {
    const std::string reason = "the worker " + how;
    const bool is_early = !task_ && now() - ready_since_ < settled_in;
    early_ends_ = is_early ? early_ends_ + 1 : 0;
    enter(State::dismissed);
    announce({.kind = EventKind::worker_lost,
              .message = reason,
              .batch = task_ ? task_->batch : std::nullopt},
             lock);
    fail_task(ErrorClass::sticky, reason);
  }
  enter(State::empty);
}

bool Slot::has_dumped_core() const {
  return !core_dump_.empty() && access(core_dump_.c_str(), F_OK) == 0;
}

void Slot::fail_task(ErrorClass error_class, std::string reason) {
  if (task_ && !task_->reply) {
    task_->reply = {.status = Attempt::Status::failed,
                    .text = std::move(reason),
                    .error_class = error_class,
                    .failed_at = task_->first_error.value_or(now())};
    board_->changed.notify_all();
  }
}

void Slot::fail_start(const std::string& reason, Lock& lock) {
  ++early_ends_;
  ++failed_starts_;
  why_not_started_ = "a worker did not start: " + reason;
  enter(State::dismissed);
  announce({.kind = EventKind::worker_not_started, .message = why_not_started_}, lock);
}

void Slot::announce(Event event, Lock& lock) const {
  event.process = pid_.value_or(event.process);
  lock.unlock();
  board_->reporter->publish(event);
  lock.lock();
}

void Slot::enter(State state) {
  board_->reporter->counters().ready_workers +=
      (state == State::ready ? 1 : 0) - (is_ready() ? 1 : 0);
  state_ = state;
  board_->changed.notify_all();
}

}  // namespace cufault::recovery
