#include "workers/slot.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <utility>

#include <cufault/base/message.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "events/event_json.hpp"
#include "options.hpp"

namespace cufault::recovery {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view dump_prefix = "core-";
constexpr Seconds first_pause{0.1};
constexpr Seconds max_pause{30};
constexpr Seconds stable_after{10};
constexpr Seconds time_to_exit{10};    ///< For a snapshot, and for tearing down the context.
constexpr Seconds poll_interval{0.5};  ///< For a worker that survived SIGKILL.
constexpr int max_failed_starts = 3;
constexpr const char* is_stuck = "a worker could not be killed, and is not replaced until it exits";

Instant now() { return std::chrono::steady_clock::now(); }

Seconds pause_after(int early_exits) {
  return early_exits == 0 ? Seconds(0)
                          : std::min(first_pause * std::exp2(early_exits - 1), max_pause);
}

bool has_room_for_dump(const WorkerOptions& options) {
  try {
    return count_entries(options.core_dumps, dump_prefix) < options.most_core_dumps;
  } catch (const fs::filesystem_error&) {
    return false;  // A folder that has gone must not keep workers from starting.
  }
}

/// Sets the worker up to write a GPU core dump at a fault, if one is wanted. Returns its path.
fs::path enable_core_dump(const WorkerOptions& options, ProcessSpec& launch) {
  if (options.core_dumps.empty() || !has_room_for_dump(options)) {
    return {};
  }
  fs::path file = options.core_dumps / concat(dump_prefix, file_timestamp(time_now()), "-",
                                              syscall(SYS_gettid), ".nvcudmp");
  // Use variables, because the driver ignores cuCoredumpSetAttribute() on an existing context.
  launch.environment["CUDA_ENABLE_COREDUMP_ON_EXCEPTION"] = "1";
  launch.environment["CUDA_COREDUMP_FILE"] = file;
  // Only on-chip state is dumped, which is small. Driver 580 can fail at the constant banks and
  // leave half a file. Never add skip_abort: the faulty kernel would then succeed.
  launch.environment["CUDA_COREDUMP_GENERATION_FLAGS"] =
      "skip_nonrelocated_elf_images,skip_global_memory,skip_local_memory,skip_constbank_memory";
  return file;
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

Slot::Slot(PoolState& pool) : pool_(&pool), thread_(&Slot::keep_filled, this) {}

Slot::~Slot() {
  {
    const Lock lock(pool_->mutex);
    close();
  }
  thread_.join();
}

std::optional<std::string> Slot::start_failure() const {
  if (state_ == State::stuck) {
    return is_stuck;
  }
  return failed_starts_ >= max_failed_starts ? std::optional(why_not_started_) : std::nullopt;
}

Attempt Slot::attempt(const Request& request, Lock& lock) {
  const std::shared_ptr<WorkerProcess> process = process_;
  Task& task = task_.emplace(Task{.batch = request.batch, .began = now()});
  early_exits_ = 0;  // A worker got far enough to be used, so reset the back-off.
  const Seconds limit = pool_->options.batch_timeout;
  const Instant deadline = task.began + limit;

  lock.unlock();
  process->send(request.batch ? FrameKind::batch : FrameKind::probe, request.bytes, deadline);
  lock.lock();

  const auto has_reply = [&] { return task.reply.has_value(); };
  if (!pool_->changed.wait_for(lock, deadline - now(), has_reply)) {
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

void Slot::retire() {
  if (is_ready()) {
    enter(State::retired);
  }
}

void Slot::dismiss_if_retired() {
  if (state_ == State::retired) {
    enter(State::dismissed);
  }
}

void Slot::close() {
  is_closed_ = true;
  pool_->changed.notify_all();
}

void Slot::keep_filled() {
  block_signals();
  Lock lock(pool_->mutex);
  while (!pool_->changed.wait_for(lock, pause_after(early_exits_), [&] { return is_closed_; })) {
    pid_.reset();
    started_ = now();
    enter(State::starting);
    try {
      ProcessSpec launch = pool_->launch;
      core_dump_ = enable_core_dump(pool_->options, launch);
      process_ = std::make_shared<WorkerProcess>(
          std::move(launch), WorkerProcess::Listeners{std::bind_front(&Slot::on_frame, this),
                                                      std::bind_front(&Slot::on_end, this)});
    } catch (const std::exception& error) {
      fail_start(error.what(), lock);
      enter(State::empty);
      continue;
    }
    run_worker(lock);
  }
}

/// Returns once the worker's listener is gone, and its process too unless the slot is closed.
void Slot::run_worker(Lock& lock) {
  std::condition_variable& changed = pool_->changed;
  const Seconds limit = pool_->options.start_timeout;
  if (!changed.wait_for(lock, limit, [&] { return state_ != State::starting || is_closed_; })) {
    process_->stop();
    fail_start(concat("it was not ready in ", limit.count(), " s"), lock);
  }
  const auto is_gone = [&] { return state_ == State::empty; };
  changed.wait(lock, [&] { return state_ == State::dismissed || is_gone() || is_closed_; });

  if (!is_gone()) {
    // A worker that is still starting would not notice its dismissal until it was ready.
    const Seconds timeout = state_ == State::starting ? Seconds(0) : time_to_exit;
    enter(State::dismissed);
    process_->dismiss();
    changed.wait_for(lock, timeout, is_gone);
  }
  const std::shared_ptr<WorkerProcess> process = std::move(process_);
  lock.unlock();
  process->stop();
  process->join();
  lock.lock();
  if (process->is_still_running()) {
    wait_for_stuck_worker(*process, lock);
  }
}

/// A stuck worker still has its context, and on a hung GPU each replacement would get stuck too.
void Slot::wait_for_stuck_worker(WorkerProcess& process, Lock& lock) {
  enter(State::stuck);
  announce({.kind = EventKind::worker_stuck, .message = is_stuck}, lock);
  while (!is_closed_ && process.is_still_running()) {
    pool_->changed.wait_for(lock, poll_interval);
  }
  enter(State::empty);
}

void Slot::on_frame(Frame frame) {
  pool_->reporter->counters().calls += frame.calls;
  switch (frame.kind) {
    case FrameKind::hello: {
      const Lock lock(pool_->mutex);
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
  Lock lock(pool_->mutex);  // Lock before reading the clocks, so no task starts later.
  const Seconds age = time_now() - event.time;
  const Instant received = now();
  const bool belongs_to_task = task_ && !task_->reply;
  if (belongs_to_task) {
    event.batch = task_->batch;
    if (event.failure && !task_->first_error) {
      // The clamp is for a wall clock that was set meanwhile.
      task_->first_error = std::clamp(received - age, task_->began, received);
    }
  }
  lock.unlock();
  pool_->reporter->publish(event);
  lock.lock();

  // The worker replies only after its snapshot, and its results cannot be trusted anyway.
  if (event.failure && needs_new_process(event.failure->error_class) && is_ready()) {
    enter(task_ ? State::retired : State::dismissed);
    fail_task(event.failure->error_class, event.message);
  }
}

void Slot::on_reply(Frame frame) {
  Lock lock(pool_->mutex);
  if (has_dumped_core()) {
    return;  // Whatever the reply says, a kernel faulted and the driver will abort the worker.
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
      pool_->changed.notify_all();
      return;
    }
    const bool failed_probe = !task_->batch && frame.error_class != ErrorClass::transient;
    if (needs_new_process(frame.error_class) || failed_probe) {
      retire();
    }
    fail_task(frame.error_class, std::move(frame.payload));
  }
}

void Slot::on_end(const std::string& how) {
  Lock lock(pool_->mutex);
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
    const bool is_early = !task_ && now() - ready_since_ < stable_after;
    early_exits_ = is_early ? early_exits_ + 1 : 0;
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
    pool_->changed.notify_all();
  }
}

void Slot::fail_start(const std::string& reason, Lock& lock) {
  ++early_exits_;
  ++failed_starts_;
  why_not_started_ = "a worker did not start: " + reason;
  enter(State::dismissed);
  announce({.kind = EventKind::worker_not_started, .message = why_not_started_}, lock);
}

void Slot::announce(Event event, Lock& lock) const {
  event.process = pid_.value_or(event.process);
  lock.unlock();
  pool_->reporter->publish(event);
  lock.lock();
}

void Slot::enter(State state) {
  pool_->reporter->counters().ready_workers +=
      (state == State::ready ? 1 : 0) - (is_ready() ? 1 : 0);
  state_ = state;
  pool_->changed.notify_all();
}

}  // namespace cufault::recovery
