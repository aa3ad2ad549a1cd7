#include "hold_queue.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <thread>
#include <utility>

#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/background_thread.hpp>

namespace cufault::shim::shaking {
namespace {

constexpr std::size_t max_held = 1024;
/// Long enough for a compiler to run between two launches.
constexpr std::chrono::seconds max_hold(20);

/// Calls that neither wait for work, nor queue any, nor take away what it needs.
bool is_independent_of_work(std::string_view call) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"cuCtxGet", "cuEventCreate", "cuFunc", "cuKernel", "cuLibraryGet", "cuLink", "cuMemGet",
       "cuMemHostGet", "cuMemPoolGet", "cuMemPoolSetAttribute", "cuModuleGet", "cuOccupancy",
       "cuStreamCreate", "cuStreamGet", "cuStreamIsCapturing", "cuTensorMap"});
  return std::ranges::any_of(prefixes, [&](auto prefix) { return call.starts_with(prefix); });
}

}  // namespace

HoldQueue::HoldQueue(const ShakeSettings& settings, tracing::TraceState& state,
                     SerialRunner& runner)
    : settings_(&settings),
      state_(&state),
      runner_(&runner),
      counters_(&state.session->log().counters<ShakeCounters>()),
      held_sites_(settings.held_sites.begin(), settings.held_sites.end()),
      watch_(state.session->log()) {}

bool HoldQueue::hold(const Event& event, const tracing::OperationPointer& operation,
                     const tracing::Schedule::Execute& execute) {
  const bool watches = settings_->schedule == ScheduleKind::watch;
  const bool is_on_host = is_watchable(event, *operation);
  shared(counters_->watchable_operations) += is_on_host ? 1 : 0;
  if (!watches && held_sites_.empty()) {
    return false;
  }
  auto buffers_lock = state_->buffers.lock();
  const bool is_during_capture = state_->graphs.has_active_capture();
  buffers_lock.unlock();

  const std::scoped_lock lock(mutex_);
  const bool is_holdable = runner_->is_holdable(*operation->site) && !is_during_capture &&
                           shared(counters_->uses_ipc) == 0 && held_.size() < max_held;
  // While pages are protected, nothing may run that could use them.
  const bool overtakes =
      !watches && std::ranges::any_of(operation->unordered, [&](const auto& each) {
        return is_held(each.first.position);
      });
  const bool follows_held =
      watches ? !held_.empty() : std::ranges::any_of(held_, before(event.stream));
  if (is_holdable && !overtakes && (follows_held || is_chosen(event, *operation))) {
    if (DeferredCall call = defer(event, state_->session->kernels())) {
      const auto* const launch = event.as<Launch>();
      add({operation->position, operation, execute, std::move(call),
           launch != nullptr && launch->shared_bytes > 0});
      if (watches && is_on_host) {
        watch_.add(event, *operation);
        watch_.protect();
      }
      return true;
    }
  }
  if (is_holdable && !watches) {
    release(before(event.stream));
    log_overtakings(*operation);
  } else {
    release_all();
  }
  return false;
}

CUresult HoldQueue::forward(const Event& event, const Run& next) {
  const std::string_view call = event.entry.name;
  if (call.starts_with("cuIpc") || call.starts_with("cuMemPoolExport") ||
      call.starts_with("cuMemImport") || call.starts_with("cuMemPoolImport")) {
    shared(counters_->uses_ipc) = 1;
  }
  if (const std::scoped_lock lock(mutex_); !held_.empty()) {
    if (takes_event_call(event)) {
      return CUDA_SUCCESS;
    }
    release_for(event);
  }
  return next();
}

HoldQueue::Filter HoldQueue::before(CUstream stream) const {
  return [stream, &order = state_->order.table()](const Held& held) {
    return order.precedes(held.position, stream);
  };
}

bool HoldQueue::is_chosen(const Event& event, const tracing::Operation& operation) const {
  constexpr std::uint32_t max_watched_at_a_site = 8;
  if (expired_sites_.contains(operation.site->id)) {
    return false;
  }
  return settings_->schedule == ScheduleKind::watch
             ? operation.occurrence < max_watched_at_a_site && is_watchable(event, operation)
             : held_sites_.contains(operation.site->id);
}

bool HoldQueue::is_held(const StreamPosition& position) const {
  return std::ranges::any_of(held_, [&](const Held& held) {
    return held.position.operations == position.operations &&
           held.position.stream == position.stream;
  });
}

void HoldQueue::add(Held held) {
  held_.push_back(std::move(held));
  std::call_once(has_timer_, [this] {
    start_background_thread([this] {
      while (true) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        tick();
      }
    });
  });
}

void HoldQueue::release(const Filter& is_needed, bool was_polled) {
  // Chosen first, since the filter speaks of this thread's streams and its current context.
  std::vector<std::list<Held>::iterator> needed;
  for (auto held = held_.begin(); held != held_.end(); ++held) {
    if (is_needed(*held)) {
      needed.push_back(held);
    }
  }
  if (needed.empty()) {
    return;
  }
  watch_.open(was_polled);
  bool is_in_order = true;
  for (auto held = needed.begin(); held != needed.end() && is_in_order; ++held) {
    is_in_order = run(**held);
    held_.erase(*held);
  }
  // What did not finish may be waiting for the rest.
  for (; !is_in_order && !held_.empty(); held_.pop_front()) {
    run(held_.front());
  }
  watch_.protect();
}

void HoldQueue::release_all(bool was_polled) {
  release([](const Held& /*held*/) { return true; }, was_polled);
}

/// Returns whether it has finished. Only that keeps the streams in the program's order.
bool HoldQueue::run(const Held& held) {
  const ScopedContext scope(held.position.stream.context);
  // No thread can name another's own stream, which has finished all that was not held.
  CUstream stream = held.position.stream.stream != CU_STREAM_PER_THREAD
                        ? held.position.stream.stream
                        : state_->order.side_stream();
  if (!held.operation) {
    if (held.event != nullptr) {
      driver().cuEventRecord(held.event, stream);
    }
    return SerialRunner::wait_for(stream);
  }
  const tracing::Operation& operation = *held.operation;
  log_overtakings(operation);
  watch_.before_run(operation);
  const auto [result, has_finished] =
      runner_->run(operation, held.execute, stream, [&] { return held.call(stream); });
  watch_.after_run(operation);
  if (!has_finished && !is_kernel_fault(result)) {
    runner_->note_unholdable(*operation.site, true);
  }
  return has_finished;
}

void HoldQueue::log_overtakings(const tracing::Operation& operation) {
  for (const auto& [earlier, allocation] : operation.unordered) {
    const UnorderedPair pair{earlier.site->number, operation.site->number, allocation->number};
    if (is_held(earlier.position) && logged_.insert(pair).second) {
      state_->session->log().add(Overtaking{pair});
    }
  }
}

/// Holds an event's record behind held work. A wait for it needs no call, since the order is kept
/// by running one operation at a time.
bool HoldQueue::takes_event_call(const Event& event) {
  const auto* const record = event.as<EventRecord>();
  const auto* const destroy = event.as<EventDestroy>();
  if (record != nullptr || destroy != nullptr) {
    for (Held& held : held_) {
      if (held.event == (record != nullptr ? record->event : destroy->event)) {
        held.event = nullptr;
      }
    }
  }
  if (record != nullptr && std::ranges::any_of(held_, before(event.stream))) {
    add({.position = state_->order.table().position_of(event.stream), .event = record->event});
    return true;
  }
  const auto* const wait = event.as<StreamWait>();
  return wait != nullptr && wait->event != nullptr &&
         std::ranges::count(held_, wait->event, &Held::event) > 0;
}

void HoldQueue::release_for(const Event& event) {
  const std::string_view call = event.entry.name;
  if (const auto* const sync = event.as<Sync>(); sync != nullptr) {
    release(
        [&](const Held& held) {
          return sync->scope == Sync::Scope::context ||
                 state_->order.table().is_awaited_by(held.position, event);
        },
        call.find("Query") != std::string_view::npos);
  } else if (call.starts_with("cuEventElapsedTime")) {
    if (std::ranges::any_of(held_, [](const Held& held) { return held.event != nullptr; })) {
      release_all(true);
    }
  } else if (event.as<OtherCall>() != nullptr && is_independent_of_work(call)) {
    // It may lower the kernel's limit on shared memory.
    if ((call == "cuFuncSetAttribute" || call == "cuKernelSetAttribute") &&
        std::ranges::any_of(held_, &Held::has_dynamic_shared_memory)) {
      release_all();
    }
  } else if (!event.is_among(events<Init, ModuleLoad, EventRecord, EventDestroy, StreamWait,
                                    TextureCreate, PeerAccess, PoolAccess>)) {
    release_all();
  }
}

void HoldQueue::tick() {
  const std::scoped_lock lock(mutex_);
  if (!held_.empty() && (watch_.protect() || Clock::now() - held_.front().since > max_hold)) {
    for (const Held& held : held_) {
      expired_sites_.insert(held.operation ? held.operation->site->id : 0);
    }
    release_all(true);
  }
}

}  // namespace cufault::shim::shaking
