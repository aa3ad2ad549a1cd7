#include "ladder/ladder.hpp"

#include <algorithm>
#include <utility>

#include <cufault/base/text.hpp>

#include "limits.hpp"

namespace cufault::recovery {
namespace {

using Status = Attempt::Status;

bool costs_worker(const Attempt& attempt) {
  return attempt.status == Status::failed && attempt.error_class == ErrorClass::sticky;
}

/// Whether it shows that the batch was not to blame for the workers that it cost.
bool acquits(const Attempt& attempt) {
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
  require_span("first_pause", options.first_pause, Seconds(0));
  require_between("strikes", options.strikes, 2, 16);
  require_span("wait_for_worker", options.wait_for_worker, Seconds(0));
  const Breaker rehearsal(options.breaker);
}

Ladder::Ladder(Reporter& reporter, Workers& workers, LadderOptions options)
    : reporter_(&reporter),
      workers_(&workers),
      options_(std::move(options)),
      breaker_(options_.breaker) {}

Ladder::~Ladder() { show_breaker(false); }

Answer Ladder::submit(std::string_view batch) {
  Climb climb{.answer = {.batch = ++batches_}};
  std::unique_lock lock(gpu_, std::try_to_lock);
  if (!lock && is_open_) {
    climb.answer.reason = "the breaker is open";  // Another thread's probe may hang.
  } else {
    if (!lock) {
      lock.lock();
    }
    try_gpu(batch, climb);
    workers_->dismiss_spent();
    lock.unlock();
  }
  if (climb.answer.outcome == Outcome::unavailable && options_.cpu) {
    try_cpu(batch, climb);
  }
  announce(climb);
  return std::move(climb.answer);
}

bool Ladder::admits_work() {
  // A health check must not queue behind a long batch.
  const std::unique_lock lock(gpu_, std::try_to_lock);
  if (!lock) {
    return !is_open_;
  }
  const bool is_closed = probe_if_due();
  workers_->dismiss_spent();
  return is_closed;
}

/// Leaves the outcome `unavailable` if the CPU should have the batch.
void Ladder::try_gpu(std::string_view batch, Climb& climb) {
  Answer& answer = climb.answer;
  const Suspects::Record earlier = suspects_.find(batch, workers_->now());
  if (earlier.strikes >= options_.strikes) {
    set_aside(answer, concat("it is the same as batch ", earlier.batch, ", which was set aside"));
    return;
  }
  if (!probe_if_due()) {
    answer.reason = "the breaker is open: " + why_open_;
    return;
  }

  climb.strikes = earlier.strikes;
  Attempt attempt = attempt_in_workers({answer.batch, batch, options_.wait_for_worker}, climb);
  if (climb.strikes > 0) {
    // A poisoned batch may run out of workers or of memory before its last strike.
    suspects_.note(batch, {acquits(attempt) ? 0 : climb.strikes, answer.batch}, workers_->now());
  }
  conclude(std::move(attempt), climb);
}

/// Until one does not cost its worker, or the batch has had its strikes.
Attempt Ladder::attempt_in_workers(const Request& request, Climb& climb) {
  while (true) {
    // One event can spoil every context, so only a worker that was just proved well can convict.
    if (climb.strikes + 1 == options_.strikes) {
      Attempt tried = probe(request.wait_for_worker);
      if (tried.status != Status::answered) {
        tried.text = "a batch kept faulting, and the probe failed too: " + tried.text;
        tried.error_class = ErrorClass::hardware;
        return tried;
      }
      if (tried.waited_for_worker) {
        climb.highest = Tier::restart;
      }
    }
    Attempt attempt = attempt_in_one_worker(request, climb);
    if (!costs_worker(attempt)) {
      return attempt;
    }
    climb.has_lost_worker = true;
    if (++climb.strikes == options_.strikes) {
      return attempt;
    }
  }
}

/// A worker with a spoilt stream or handle refuses every batch, so a probe confirms each mistake.
Attempt Ladder::attempt_in_one_worker(const Request& request, Climb& climb) {
  Attempt attempt = attempt_with_retries(request, climb);
  if (attempt.status == Status::failed && attempt.error_class == ErrorClass::mistake) {
    if (const Attempt tried = probe(Seconds(0)); tried.status != Status::answered) {
      reporter_->publish({.kind = EventKind::probe_failed,
                          .message = concat("a worker refused a batch (", attempt.text,
                                            "), and then failed its probe: ", tried.text),
                          .batch = request.batch});
      // A wrong probe has cost the worker too.
      attempt.error_class =
          tried.error_class == ErrorClass::mistake ? ErrorClass::sticky : tried.error_class;
    }
  }
  return attempt;
}

Attempt Ladder::attempt_with_retries(const Request& request, Climb& climb) {
  Seconds pause = options_.first_pause;
  for (int retries = 0;; ++retries) {
    Attempt attempt = workers_->attempt(request);
    if (climb.has_lost_worker) {
      climb.highest =
          std::max(climb.highest, attempt.waited_for_worker ? Tier::restart : Tier::standby);
    }
    if (attempt.status != Status::answered && !climb.first_failure) {
      climb.first_failure = attempt.failed_at;
    }
    if (attempt.status != Status::failed || attempt.error_class != ErrorClass::transient ||
        retries == options_.retries) {
      return attempt;
    }
    workers_->outwait_spent(request.wait_for_worker);  // One may hold the memory that was refused.
    workers_->pause(pause);
    pause *= 2;
  }
}

void Ladder::conclude(Attempt attempt, Climb& climb) {
  Answer& answer = climb.answer;
  if (attempt.status == Status::answered) {
    answer.outcome = Outcome::gpu;
    answer.result = std::move(attempt.text);
    count(climb, climb.first_failure.has_value());
    return;
  }
  answer.reason = std::move(attempt.text);
  if (attempt.status == Status::no_worker || attempt.error_class == ErrorClass::hardware) {
    open_breaker(answer.reason);
  } else if (attempt.error_class == ErrorClass::sticky) {
    set_aside(answer,
              concat("it cost ", climb.strikes, " workers on a healthy GPU: ", answer.reason));
    count(climb, true);  // If every batch does, the probe is too easy, and the breaker must open.
  } else if (attempt.error_class == ErrorClass::mistake) {
    answer.outcome = Outcome::set_aside;
    count(climb, climb.has_lost_worker);  // Bad input that costs no worker says nothing of the GPU.
  } else {
    count(climb, true);
  }
}

void Ladder::try_cpu(std::string_view batch, Climb& climb) const {
  try {
    climb.answer.result = options_.cpu(batch);
    climb.answer.outcome = Outcome::cpu;
    climb.answer.reason.clear();
    climb.highest = Tier::cpu;
  } catch (const std::bad_alloc&) {
    climb.answer.reason += "; and the host is out of memory";
  } catch (const std::exception& error) {
    set_aside(climb.answer, one_line(error.what()));
  } catch (...) {
    set_aside(climb.answer, "the CPU's handler threw what is not a std::exception");
  }
}

void Ladder::announce(Climb& climb) {
  Answer& answer = climb.answer;
  ++reporter_->counters().batches.at(static_cast<std::size_t>(answer.outcome));
  if (!answer.has_result()) {
    const bool is_aside = answer.outcome == Outcome::set_aside;
    reporter_->publish(
        {.kind = is_aside ? EventKind::set_aside : EventKind::unavailable,
         .message = concat("batch ", answer.batch,
                           is_aside ? " is set aside: " : " has no answer: ", answer.reason),
         .batch = answer.batch});
  } else if (climb.first_failure) {
    answer.recovered_by = climb.highest;
    reporter_->publish(
        {.kind = EventKind::recovered,
         .message = concat("batch ", answer.batch, " recovered by ", name_of(climb.highest)),
         .batch = answer.batch,
         .tier = climb.highest,
         .duration = workers_->now() - *climb.first_failure});
  }
}

Attempt Ladder::probe(Seconds wait_for_worker) {
  Climb of_no_batch;
  return attempt_with_retries({.wait_for_worker = wait_for_worker}, of_no_batch);
}

/// Returns whether the breaker is closed.
bool Ladder::probe_if_due() {
  if (breaker_.wants_probe(workers_->now())) {
    // It waits for no worker: the CPU is answering, and batches would queue behind this one.
    const Attempt tried = probe(Seconds(0));
    const bool is_healthy = tried.status == Status::answered;
    breaker_.record_probe(is_healthy, workers_->now());
    show_breaker(!is_healthy);
    reporter_->publish(is_healthy ? Event{.kind = EventKind::breaker_closed,
                                          .message = "the breaker closed after a healthy probe"}
                                  : Event{.kind = EventKind::probe_failed,
                                          .message = "the breaker stays open: " + tried.text});
  }
  return !breaker_.is_open();
}

void Ladder::count(const Climb& climb, bool failed) {
  if (!breaker_.record(failed, workers_->now())) {
    return;
  }
  if (!climb.has_lost_worker) {
    workers_->replace();  // Errors that keep coming back may be this worker's own, as from a leak.
  }
  open_breaker(concat(breaker_.failures(), " of the last ", options_.breaker.window,
                      " batches met an error"));
}

void Ladder::open_breaker(const std::string& why) {
  breaker_.open(workers_->now());
  why_open_ = why;
  show_breaker(true);
  reporter_->publish({.kind = EventKind::breaker_opened, .message = "the breaker opened: " + why});
}

void Ladder::show_breaker(bool is_open) {
  if (is_open_.exchange(is_open) != is_open) {
    reporter_->counters().open_breakers += is_open ? 1 : -1;
  }
}

}  // namespace cufault::recovery
