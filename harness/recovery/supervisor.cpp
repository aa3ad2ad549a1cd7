#include <fcntl.h>

#include <algorithm>
#include <deque>
#include <stdexcept>
#include <thread>

#include <cufault/base/text.hpp>
#include <cufault/recovery/supervisor.hpp>
#include <cufault/recovery/worker.hpp>
#include <cufault/system/host.hpp>

#include "ladder/ladder.hpp"
#include "ladder/workers.hpp"
#include "options.hpp"
#include "workers/frame.hpp"
#include "workers/slot.hpp"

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

/// The worker and its standbys. One thread at a time may use it as Workers.
class Pool final : public Workers {
 public:
  /// Throws std::invalid_argument.
  Pool(Reporter& reporter, const WorkerOptions& options)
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

  Pool(const Pool&) = delete;
  Pool(Pool&&) = delete;
  Pool& operator=(const Pool&) = delete;
  Pool& operator=(Pool&&) = delete;

  ~Pool() override {
    state_.reporter->counters().wanted_workers -= 1 + state_.options.standbys;
    // Close all slots first, so that the workers exit in parallel.
    const Slot::Lock lock(state_.mutex);
    std::ranges::for_each(slots_, &Slot::close);
  }

  Attempt attempt(const Request& request) override {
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

  void replace() override {
    const Slot::Lock lock(state_.mutex);
    if (Slot* const slot = active()) {
      slot->retire();
    }
  }

  void dismiss_retired() override {
    const Slot::Lock lock(state_.mutex);
    std::ranges::for_each(slots_, &Slot::dismiss_if_retired);
  }

  void wait_for_retired(Seconds timeout) override {
    Slot::Lock lock(state_.mutex);
    std::ranges::for_each(slots_, &Slot::dismiss_if_retired);
    state_.changed.wait_for(lock, timeout,
                            [&] { return std::ranges::none_of(slots_, &Slot::is_exiting); });
  }

  bool wait_until_ready(Seconds timeout) {
    Slot::Lock lock(state_.mutex);
    state_.changed.wait_for(lock, timeout, [&] {
      return std::ranges::all_of(
          slots_, [](const Slot& slot) { return slot.is_ready() || cannot_start(slot); });
    });
    return std::ranges::all_of(slots_, &Slot::is_ready);
  }

  bool has_ready_worker() {
    const Slot::Lock lock(state_.mutex);
    return active() != nullptr;
  }

  [[nodiscard]] Instant now() const override { return std::chrono::steady_clock::now(); }
  void pause(Seconds duration) override { std::this_thread::sleep_for(duration); }

 private:
  /// The slot whose worker has been ready longest. Null if no worker is ready.
  Slot* active() {
    Slot* oldest = nullptr;
    for (Slot& slot : slots_) {
      if (slot.is_ready() && (oldest == nullptr || slot.ready_since() < oldest->ready_since())) {
        oldest = &slot;
      }
    }
    return oldest;
  }

  PoolState state_;
  std::deque<Slot> slots_;
};

struct Supervisor::Parts {
  Parts(Reporter& reporter, const WorkerOptions& workers, const LadderOptions& options)
      : pool(reporter, workers), ladder(reporter, pool, options) {}

  Pool pool;
  Ladder ladder;
};

Supervisor::Supervisor(Reporter& reporter, const WorkerOptions& workers,
                       const LadderOptions& ladder) {
  if (is_worker()) {
    throw std::logic_error(
        "cufault::recovery: a worker made a Supervisor; have main() call serve() if is_worker()");
  }
  validate(ladder);  // Before any process starts.
  parts_ = std::make_unique<Parts>(reporter, workers, ladder);
}

Supervisor::~Supervisor() = default;

Answer Supervisor::submit(std::string_view batch) {
  require_fit("a batch", batch);
  return parts_->ladder.submit(batch);
}

bool Supervisor::wait_until_ready(Seconds timeout) {
  require_duration("timeout", timeout, Seconds(0));
  return parts_->pool.wait_until_ready(timeout);
}

bool Supervisor::gpu_is_usable() {
  return parts_->ladder.admits_work() && parts_->pool.has_ready_worker();
}

}  // namespace cufault::recovery
