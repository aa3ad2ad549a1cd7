#include "ladder/ladder.hpp"

#include <algorithm>
#include <utility>

#include <cufault/base/text.hpp>

#include "options.hpp"

namespace cufault::recovery {
namespace {

using Status = Attempt::Status;

bool costs_worker(const Attempt& attempt) {
  return attempt.status == Status::failed && attempt.error_class == ErrorClass::sticky;
}

/// Whether the attempt shows that the batch did not cause the earlier loss of workers.
bool clears_batch(const Attempt& attempt) {
  return attempt.status == Status::answered ||
         (attempt.status == Status::failed && attempt.error_class == ErrorClass::hardware);
}

void set_aside(Answer& answer, std::string reason) {
  answer.outcome = Outcome::set_aside;
  answer.reason = std::move(reason);
}

}  // namespace

void validate(const LadderOptions& options) {
  require_between("retries", options.retries, 0, 16);
  require_duration("first_pause", options.first_pause, Seconds(0));
  require_between("strikes", options.strikes, 2, 16);
  require_duration("wait_for_worker", options.wait_for_worker, Seconds(0));
  const Breaker validated(options.breaker);
}

Ladder::Ladder(Reporter& reporter, Workers& workers, LadderOptions options)
    : reporter_(&reporter),
      workers_(&workers),
      options_(std::move(options)),
      breaker_(options_.breaker) {}

Ladder::~Ladder() { publish_breaker_state(false); }

Answer Ladder::submit(std::string_view batch) {
  BatchState state{.answer = {.batch = ++batches_}};
  std::unique_lock lock(gpu_, std::try_to_lock);
  if (!lock && is_open_) {
    state.answer.reason = "the breaker is open";  // Another thread's probe may hang.
  } else {
    if (!lock) {
      lock.lock();
    }
    try_gpu(batch, state);
    workers_->dismiss_retired();
    lock.unlock();
  }
  if (state.answer.outcome == Outcome::unavailable && options_.cpu) {
    try_cpu(batch, state);
  }
  announce(state);
  return std::move(state.answer);
}

bool Ladder::accepts_work() {
  // A health check must not queue behind a long batch.
  const std::unique_lock lock(gpu_, std::try_to_lock);
  if (!lock) {
    return !is_open_;
  }
  const bool is_closed = probe_if_due();
  workers_->dismiss_retired();
  return is_closed;
}

/// Leaves the outcome `unavailable` if the CPU should have the batch.
void Ladder::try_gpu(std::string_view batch, BatchState& state) {
  Answer& answer = state.answer;
  const FailedBatches::Record earlier = failed_batches_.find(batch, workers_->now());
  if (earlier.lost_workers >= options_.strikes) {
    set_aside(answer, concat("it is the same as batch ", earlier.batch, ", which was set aside"));
    return;
  }
  if (!probe_if_due()) {
    answer.reason = "the breaker is open: " + why_open_;
    return;
  }

  state.lost_workers = earlier.lost_workers;
  Attempt attempt = attempt_in_workers({answer.batch, batch, options_.wait_for_worker}, state);
  if (state.lost_workers > 0) {
    // A faulting batch may run out of workers or memory before it reaches the limit.
    failed_batches_.note(batch, {clears_batch(attempt) ? 0 : state.lost_workers, answer.batch},
                         workers_->now());
  }
  conclude(std::move(attempt), state);
}

/// Tries until a worker survives the batch, or the batch has ended `strikes` workers.
Attempt Ladder::attempt_in_workers(const Request& request, BatchState& state) {
  while (true) {
    // One GPU event can corrupt every context, so the last worker must pass a probe first.
    if (state.lost_workers + 1 == options_.strikes) {
      Attempt tried = probe(request.wait_for_worker);
      if (tried.status != Status::answered) {
        tried.text = "a batch kept faulting, and the probe failed too: " + tried.text;
        tried.error_class = ErrorClass::hardware;
        return tried;
      }
      if (tried.waited_for_worker) {
        state.highest = Tier::restart;
      }
    }
    Attempt attempt = attempt_in_one_worker(request, state);
    if (!costs_worker(attempt)) {
      return attempt;
    }
    state.has_lost_worker = true;
    if (++state.lost_workers == options_.strikes) {
      return attempt;
    }
  }
}

/// A worker with a corrupt stream or handle refuses every batch, so a probe confirms each mistake.
Attempt Ladder::attempt_in_one_worker(const Request& request, BatchState& state) {
  Attempt attempt = attempt_with_retries(request, state);
  if (attempt.status == Status::failed && attempt.error_class == ErrorClass::mistake) {
    if (const Attempt tried = probe(Seconds(0)); tried.status != Status::answered) {
      reporter_->publish({.kind = EventKind::probe_failed,
                          .message = concat("a worker refused a batch (", attempt.text,
                                            "), and then failed its probe: ", tried.text),
                          .batch = request.batch});
      // A failed probe has ended the worker too.
      attempt.error_class =
          tried.error_class == ErrorClass::mistake ? ErrorClass::sticky : tried.error_class;
    }
  }
  return attempt;
}

Attempt Ladder::attempt_with_retries(const Request& request, BatchState& state) {
  Seconds pause = options_.first_pause;
  for (int retries = 0;; ++retries) {
    Attempt attempt = workers_->attempt(request);
    if (state.has_lost_worker) {
      state.highest =
          std::max(state.highest, attempt.waited_for_worker ? Tier::restart : Tier::standby);
    }
    if (attempt.status != Status::answered && !state.first_failure) {
      state.first_failure = attempt.failed_at;
    }
    if (attempt.status != Status::failed || attempt.error_class != ErrorClass::transient ||
        retries == options_.retries) {
      return attempt;
    }
    workers_->wait_for_retired(request.wait_for_worker);  // They may hold the memory.
    workers_->pause(pause);
    pause *= 2;
  }
}

void Ladder::conclude(Attempt attempt, BatchState& state) {
  Answer& answer = state.answer;
  if (attempt.status == Status::answered) {
    answer.outcome = Outcome::gpu;
    answer.result = std::move(attempt.text);
    count(state, state.first_failure.has_value());
    return;
  }
  answer.reason = std::move(attempt.text);
  if (attempt.status == Status::no_worker || attempt.error_class == ErrorClass::hardware) {
    open_breaker(answer.reason);
  } else if (attempt.error_class == ErrorClass::sticky) {
    set_aside(answer,
              concat("it cost ", state.lost_workers, " workers on a healthy GPU: ", answer.reason));
    count(state, true);  // If every batch faults, the probe is too easy and the breaker must open.
  } else if (attempt.error_class == ErrorClass::mistake) {
    answer.outcome = Outcome::set_aside;
    count(state, state.has_lost_worker);  // Bad input alone says nothing about the GPU.
  } else {
    count(state, true);
  }
}

void Ladder::try_cpu(std::string_view batch, BatchState& state) const {
  try {
    state.answer.result = options_.cpu(batch);
    state.answer.outcome = Outcome::cpu;
    state.answer.reason.clear();
    state.highest = Tier::cpu;
  } catch (const std::bad_alloc&) {
    state.answer.reason += "; and the host is out of memory";
  } catch (const std::exception& error) {
    set_aside(state.answer, one_line(error.what()));
  } catch (...) {
    set_aside(state.answer, "the CPU's handler threw an exception that is not a std::exception");
  }
}

void Ladder::announce(BatchState& state) {
  Answer& answer = state.answer;
  ++reporter_->counters().batches.at(static_cast<std::size_t>(answer.outcome));
  if (!answer.has_result()) {
    const bool is_set_aside = answer.outcome == Outcome::set_aside;
    reporter_->publish(
        {.kind = is_set_aside ? EventKind::set_aside : EventKind::unavailable,
         .message = concat("batch ", answer.batch,
                           is_set_aside ? " is set aside: " : " has no answer: ", answer.reason),
         .batch = answer.batch});
  } else if (state.first_failure) {
    answer.recovered_by = state.highest;
    reporter_->publish(
        {.kind = EventKind::recovered,
         .message = concat("batch ", answer.batch, " recovered by ", name_of(state.highest)),
         .batch = answer.batch,
         .tier = state.highest,
         .duration = workers_->now() - *state.first_failure});
  }
}

Attempt Ladder::probe(Seconds wait_for_worker) {
  BatchState unused;
  return attempt_with_retries({.wait_for_worker = wait_for_worker}, unused);
}

/// Returns whether the breaker is closed.
bool Ladder::probe_if_due() {
  if (breaker_.wants_probe(workers_->now())) {
    // Do not wait for a worker: the CPU is answering, and batches would queue behind this probe.
    const Attempt tried = probe(Seconds(0));
    const bool is_healthy = tried.status == Status::answered;
    breaker_.record_probe(is_healthy, workers_->now());
    publish_breaker_state(!is_healthy);
    reporter_->publish(is_healthy ? Event{.kind = EventKind::breaker_closed,
                                          .message = "the breaker closed after a healthy probe"}
                                  : Event{.kind = EventKind::probe_failed,
                                          .message = "the breaker stays open: " + tried.text});
  }
  return !breaker_.is_open();
}

void Ladder::count(const BatchState& state, bool failed) {
  if (!breaker_.record(failed, workers_->now())) {
    return;
  }
  if (!state.has_lost_worker) {
    workers_->replace();  // Repeated errors may be this worker's own, as from a leak.
  }
  open_breaker(concat(breaker_.failures(), " of the last ", options_.breaker.window,
                      " batches met an error"));
}

void Ladder::open_breaker(const std::string& why) {
  breaker_.open(workers_->now());
  why_open_ = why;
  publish_breaker_state(true);
  reporter_->publish({.kind = EventKind::breaker_opened, .message = "the breaker opened: " + why});
}

void Ladder::publish_breaker_state(bool is_open) {
  if (is_open_.exchange(is_open) != is_open) {
    reporter_->counters().open_breakers += is_open ? 1 : -1;
  }
}

}  // namespace cufault::recovery
