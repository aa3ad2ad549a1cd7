#include "workers/pool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <string>

#include <cufault/base/text.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/host.hpp>

#include "options.hpp"
#include "workers/frame.hpp"

namespace cufault::recovery {
namespace {

namespace fs = std::filesystem;

ProcessSpec launch_for(const WorkerOptions& options) {
  ProcessSpec spec{.arguments = options.command,
                   .environment = options.environment,
                   .directory = fs::current_path(),
                   .kill_timeout = options.kill_timeout};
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

/// A new folder is private to its owner, since a dump holds user data. Returns the absolute path.
fs::path core_dump_folder(const fs::path& folder) {
  if (fs::absolute(folder).string().find('%') != std::string::npos) {
    throw std::invalid_argument("cufault::recovery: the driver would expand the '%' in core_dumps");
  }
  if (fs::create_directories(folder)) {
    fs::permissions(folder, fs::perms::owner_all);
  }
  return writable_folder(folder);
}

bool cannot_start(const Slot& slot) { return slot.start_failure().has_value(); }

}  // namespace

Pool::Pool(Reporter& reporter, const WorkerOptions& options)
    : state_{&reporter, options, launch_for(options)} {
  require_between("standbys", options.standbys, 0, 16);
  require_duration("start_timeout", options.start_timeout);
  require_duration("batch_timeout", options.batch_timeout);
  require_duration("kill_timeout", options.kill_timeout);
  // If standard error is closed, a socket gets its descriptor and then the workers' output.
  or_throw(fcntl(STDERR_FILENO, F_GETFD), "cufault::recovery: standard error must be open");
  if (!options.core_dumps.empty()) {
    state_.options.core_dumps = core_dump_folder(options.core_dumps);
  }
  for (int count = 0; count <= options.standbys; ++count) {
    slots_.emplace_back(state_);
  }
  reporter.counters().wanted_workers += 1 + options.standbys;
}

Pool::~Pool() {
  state_.reporter->counters().wanted_workers -= 1 + state_.options.standbys;
  // Close all slots first, so that the workers exit in parallel.
  const Slot::Lock lock(state_.mutex);
  std::ranges::for_each(slots_, &Slot::close);
}

Attempt Pool::attempt(const Request& request) {
  Slot::Lock lock(state_.mutex);
  const bool must_wait = active() == nullptr;
  const Instant began = now();
  if (must_wait) {
    std::ranges::for_each(slots_, &Slot::dismiss_if_retired);
    state_.changed.wait_for(lock, request.wait_for_worker, [&] {
      return active() != nullptr || std::ranges::all_of(slots_, cannot_start);
    });
  }
  Slot* const slot = active();
  if (slot == nullptr) {
    return {.status = Attempt::Status::no_worker,
            .text = slots_.front().start_failure().value_or(
                concat("no worker was ready in ", request.wait_for_worker.count(), " s")),
            .failed_at = began};
  }
  Attempt attempt = slot->attempt(request, lock);
  attempt.waited_for_worker = must_wait;
  return attempt;
}

void Pool::replace() {
  const Slot::Lock lock(state_.mutex);
  if (Slot* const slot = active()) {
    slot->retire();
  }
}

void Pool::dismiss_retired() {
  const Slot::Lock lock(state_.mutex);
  std::ranges::for_each(slots_, &Slot::dismiss_if_retired);
}

void Pool::wait_for_retired(Seconds timeout) {
  Slot::Lock lock(state_.mutex);
  std::ranges::for_each(slots_, &Slot::dismiss_if_retired);
  state_.changed.wait_for(lock, timeout,
                          [&] { return std::ranges::none_of(slots_, &Slot::is_exiting); });
}

bool Pool::wait_until_ready(Seconds timeout) {
  Slot::Lock lock(state_.mutex);
  state_.changed.wait_for(lock, timeout, [&] {
    return std::ranges::all_of(
        slots_, [](const Slot& slot) { return slot.is_ready() || cannot_start(slot); });
  });
  return std::ranges::all_of(slots_, &Slot::is_ready);
}

bool Pool::has_ready_worker() {
  const Slot::Lock lock(state_.mutex);
  return active() != nullptr;
}

Slot* Pool::active() {
  Slot* oldest = nullptr;
  for (Slot& slot : slots_) {
    if (slot.is_ready() && (oldest == nullptr || slot.ready_since() < oldest->ready_since())) {
      oldest = &slot;
    }
  }
  return oldest;
}

}  // namespace cufault::recovery
