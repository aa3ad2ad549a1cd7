#include "workers/pool.hpp"

#include <fcntl.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

#include <cufault/base/text.hpp>
#include <cufault/system/host.hpp>

#include "limits.hpp"
#include "workers/core_dump.hpp"

namespace cufault::recovery {
namespace {

ProcessSpec launch_for(const WorkerOptions& options) {
  ProcessSpec spec{.arguments = options.command,
                   .environment = options.environment,
                   .directory = std::filesystem::current_path()};
  if (spec.arguments.empty()) {
    spec.arguments = own_arguments();
    spec.program = "/proc/self/exe";  // Still this program, once a deploy has replaced its file.
  } else if (!is_program(spec.arguments.front())) {
    throw std::invalid_argument(concat("cufault::recovery: the workers' command '",
                                       one_line(spec.arguments.front()),
                                       "' is not the path of a program"));
  }
  spec.environment[worker_variable] = "1";
  spec.environment.merge(own_environment());
  return spec;
}

bool has_trouble(const Slot& slot) { return slot.start_trouble().has_value(); }

}  // namespace

Pool::Pool(Reporter& reporter, const WorkerOptions& options)
    : board_{&reporter, options, launch_for(options)} {
  require_between("standbys", options.standbys, 0, 16);
  require_span("start_timeout", options.start_timeout);
  require_span("batch_timeout", options.batch_timeout);
  // Its number would go to one of our sockets, and the workers' output into that.
  or_throw(fcntl(STDERR_FILENO, F_GETFD), "cufault::recovery: standard error must be open");
  if (!options.core_dumps.empty()) {
    board_.options.core_dumps = core_dump_folder(options.core_dumps);
  }
  for (int count = 0; count <= options.standbys; ++count) {
    slots_.emplace_back(board_);
  }
  reporter.counters().wanted_workers += 1 + options.standbys;
}

Pool::~Pool() {
  board_.reporter->counters().wanted_workers -= 1 + board_.options.standbys;
  // All at once, so that they end side by side.
  const Slot::Lock lock(board_.mutex);
  std::ranges::for_each(slots_, &Slot::close);
}

Attempt Pool::attempt(const Request& request) {
  Slot::Lock lock(board_.mutex);
  const bool must_wait = active() == nullptr;
  const Instant began = now();
  if (must_wait) {
    std::ranges::for_each(slots_, &Slot::dismiss_if_spent);
    board_.changed.wait_for(lock, request.wait_for_worker, [&] {
      return active() != nullptr || std::ranges::all_of(slots_, has_trouble);
    });
  }
  Slot* const slot = active();
  if (slot == nullptr) {
    return {.status = Attempt::Status::no_worker,
            .text = slots_.front().start_trouble().value_or(
                concat("no worker was ready in ", request.wait_for_worker.count(), " s")),
            .failed_at = began};
  }
  Attempt attempt = slot->attempt(request, lock);
  attempt.waited_for_worker = must_wait;
  return attempt;
}

void Pool::replace() {
  const Slot::Lock lock(board_.mutex);
  if (Slot* const slot = active()) {
    slot->spend();
  }
}

void Pool::dismiss_spent() {
  const Slot::Lock lock(board_.mutex);
  std::ranges::for_each(slots_, &Slot::dismiss_if_spent);
}

void Pool::outwait_spent(Seconds patience) {
  Slot::Lock lock(board_.mutex);
  std::ranges::for_each(slots_, &Slot::dismiss_if_spent);
  board_.changed.wait_for(lock, patience,
                          [&] { return std::ranges::none_of(slots_, &Slot::is_leaving); });
}

Instant Pool::now() const { return std::chrono::steady_clock::now(); }

void Pool::pause(Seconds duration) { std::this_thread::sleep_for(duration); }

bool Pool::wait_until_ready(Seconds patience) {
  Slot::Lock lock(board_.mutex);
  board_.changed.wait_for(lock, patience, [&] {
    return std::ranges::all_of(
        slots_, [](const Slot& slot) { return slot.is_ready() || has_trouble(slot); });
  });
  return std::ranges::all_of(slots_, &Slot::is_ready);
}

bool Pool::has_ready_worker() {
  const Slot::Lock lock(board_.mutex);
  return active() != nullptr;
}

Slot* Pool::active() {
  Slot* eldest = nullptr;
  for (Slot& slot : slots_) {
    if (slot.is_ready() && (eldest == nullptr || slot.ready_since() < eldest->ready_since())) {
      eldest = &slot;
    }
  }
  return eldest;
}

}  // namespace cufault::recovery
