#include <memory>
#include <stdexcept>
#include <string_view>

#include <cufault/recovery/supervisor.hpp>
#include <cufault/recovery/worker.hpp>

#include "ladder/ladder.hpp"
#include "options.hpp"
#include "workers/frame.hpp"
#include "workers/pool.hpp"

namespace cufault::recovery {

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
  return parts_->ladder.accepts_work() && parts_->pool.has_ready_worker();
}

}  // namespace cufault::recovery
