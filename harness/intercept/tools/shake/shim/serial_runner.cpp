#include "serial_runner.hpp"

#include <chrono>
#include <thread>

namespace cufault::shim::shaking {

SerialRunner::SerialRunner(const ShakeSettings& settings, tracing::TraceState& state,
                           ValueWriter& values)
    : settings_(&settings),
      state_(&state),
      values_(&values),
      counters_(&state.session->log().counters<ShakeCounters>()),
      disturbances_(*state.session),
      unholdable_(settings.unheld_sites.begin(), settings.unheld_sites.end()) {}

SerialRunner::Outcome SerialRunner::run(const tracing::Operation& operation,
                                        const tracing::Schedule::Execute& execute, CUstream stream,
                                        const Run& call, const Launch* launch) {
  const tracing::Site& site = *operation.site;
  const bool is_serial = settings_->schedule != ScheduleKind::natural && is_holdable(site);
  if (site.kind == OperationKind::launch && !site.is_collective) {
    disturbances_.fill_shared_memory(settings_->shared_pattern, stream);
    if (is_crowdable(operation, launch) && settings_->schedule == ScheduleKind::crowd &&
        is_serial && wait_for(stream)) {
      disturbances_.crowd(launch->function, state_->order.side_stream());
    }
  }
  Outcome outcome{execute(stream, call)};
  if (outcome.result != CUDA_SUCCESS) {
    return outcome;
  }
  if (is_serial) {
    outcome.has_finished = wait_for(stream);
    if (outcome.has_finished) {
      const ScopedContext unaffected_by_captures;
      values_->add_wanted_buffers(operation, state_->order.side_stream());
      const auto lock = state_->buffers.lock();
      state_->queue.collect(true);
    } else {
      note_unholdable(site, false);
    }
  }
  return outcome;
}

bool SerialRunner::wait_for(CUstream stream) {
  const ScopedContext unaffected_by_captures;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (driver().cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::yield();
  }
  return true;
}

bool SerialRunner::is_holdable(const tracing::Site& site) {
  const std::scoped_lock lock(mutex_);
  return !site.is_collective && !unholdable_.contains(site.id);
}

void SerialRunner::note_unholdable(const tracing::Site& site, bool was_held) {
  const std::scoped_lock lock(mutex_);
  if (unholdable_.insert(site.id).second || was_held) {
    state_->session->log().add(UnholdableSite{site.number, was_held});
  }
}

/// The first few launches of the program's own kernels.
bool SerialRunner::is_crowdable(const tracing::Operation& operation, const Launch* launch) {
  constexpr std::uint32_t max_at_a_site = 3;
  constexpr std::uint64_t max_in_all = 500;
  return launch != nullptr && !operation.site->origin.is_library && !launch->is_cooperative &&
         launch->grid != std::array{1U, 1U, 1U} && operation.occurrence < max_at_a_site &&
         ++shared(counters_->crowdable_launches) <= max_in_all;
}

}  // namespace cufault::shim::shaking
