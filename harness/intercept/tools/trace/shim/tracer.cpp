#include "tracer.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <string_view>
#include <thread>

#include <cufault/base/scramble.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/downloads.hpp>

#include "targets.hpp"

namespace cufault::shim::tracing {
namespace {

/// Forked after the driver had started. It cannot use the driver, and any lock may be held.
constinit std::atomic<bool> is_forked_child{false};

/// Never 0.
std::uint64_t digest_of(const CopyRegion& region) {
  std::uint64_t sum = 0;
  std::uint64_t position = 0;
  for_each_row(region, [&](std::span<std::byte> row) {
    for (std::size_t at = 0; at < row.size(); at += sizeof sum) {
      std::uint64_t word = 0;
      std::memcpy(&word, &row[at], std::min(sizeof word, row.size() - at));
      sum += scramble(word, ++position);
    }
  });
  return sum | 1U;
}

/// Whether the call returns only once its stream has finished.
bool waits_for_its_stream(const Event& event, OperationKind kind) {
  const auto* const copy = event.as<Copy>();
  if (copy == nullptr || kind == OperationKind::copy) {
    return false;
  }
  return !copy->is_async ||
         (kind == OperationKind::download && !device_address_of(copy->regions.front().to));
}

class TraceTool final : private Schedule, public Tracer {
 public:
  TraceTool(const TraceSettings& settings, Session& session)
      : Tracer({.inspects = settings.inspects}, session, *this) {}
};

const ToolRegistration<TraceTool, TraceSettings> trace_registration;

}  // namespace

Allocator& Tracer::wrap(Allocator& upstream) {
  allocator_.set_upstream(upstream);
  return allocator_;
}

CUresult Tracer::intercept(const Event& event, const Run& next) {
  if (is_forked_child) {
    return event.as<Free>() != nullptr ? CUDA_SUCCESS : next();  // As a pool's free would.
  }
  if (!event.is_among(events<Init, ContextRelease, ContextEnd, Unmap, OtherCall>)) {
    set_up();
  }
  const CUresult result = run(event, next);
  note_error(result);
  if (event.is_among(events<Sync, Copy>)) {
    const auto lock = state_.buffers.lock();
    state_.queue.collect(true);
  }
  if (event.is_among(events<Sync, Free>)) {
    allocator_.release_quarantine();
  }
  return result;
}

void Tracer::before_exit() {
  if (is_forked_child) {
    return;
  }
  auto lock = state_.buffers.lock();
  const auto contexts = state_.contexts;
  lock.unlock();
  for (const auto& [context, kernels] : contexts) {
    finish_context(context);
  }
}

void Tracer::set_up() {
  CUcontext context = current_context();
  if (context == nullptr || context == last_set_up_) {
    return;
  }
  const std::scoped_lock one_at_a_time(set_up_mutex_);
  if (const auto lock = state_.buffers.lock(); state_.contexts.contains(context)) {
    last_set_up_ = context;
    return;
  }
  const ScopedContext scope;
  ChecksumKernels kernels;
  const CUresult loaded = kernels.load(state_.session->device_code(), state_.options.inspects,
                                       state_.order.side_stream());
  if (loaded == CUDA_ERROR_CONTEXT_IS_DESTROYED || loaded == CUDA_ERROR_INVALID_CONTEXT) {
    return;  // A primary context comes back under the same handle.
  }
  if (loaded != CUDA_SUCCESS && !is_sticky(loaded)) {
    state_.session->log().add_error("the kernels for checksums could not be loaded", loaded);
  }
  state_.schedule->start_context();
  const auto lock = state_.buffers.lock();
  if (state_.all_kernels.empty()) {
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  }
  state_.contexts[context] =
      loaded == CUDA_SUCCESS ? &state_.all_kernels.emplace_back(std::move(kernels)) : nullptr;
}

CUresult Tracer::run(const Event& event, const Run& next) {
  if (event.is_among(events<Launch, GraphLaunch, Copy, Memset>)) {
    return run_work(event, next);
  }
  const auto forward = [&] { return state_.schedule->forward(event, next); };
  if (const auto* const alloc = event.as<Alloc>()) {
    CUresult result = next();
    result = result == CUDA_ERROR_OUT_OF_MEMORY && allocator_.drain_quarantine() ? next() : result;
    if (result == CUDA_SUCCESS) {
      allocator_.add_other(event, *alloc);
    }
    return result;
  }
  if (event.as<Free>() != nullptr) {
    return next();
  }
  if (const auto* const unpin = event.as<Unpin>()) {
    return state_.schedule->forward(event, [&] {
      allocator_.remove_pinned(unpin->address);
      return next();
    });
  }
  const auto* const sync = event.as<Sync>();
  if (sync != nullptr && sync->scope == Sync::Scope::stream) {
    state_.order.enter(event.stream);
  } else if (event.is_among(events<EventRecord, StreamWait>) && !is_capturing(event.stream)) {
    state_.order.add(event.stream);  // So that a schedule can hold it back like an operation.
  } else if (event.as<StreamDestroy>() != nullptr) {
    state_.order.forget(event.stream);
  } else if (const auto* const release = event.as<ContextRelease>()) {
    finish_context(release->context);
  } else if (const auto* const end = event.as<ContextEnd>()) {
    const auto lock = state_.buffers.lock();
    allocator_.forget(end->context);
    state_.contexts.erase(end->context);
    last_set_up_ = nullptr;
  }
  if (event.is_among(events<Sync, EventRecord, EventDestroy, StreamWait, ContextEnd>)) {
    return state_.order.follow(event, std::cref(forward));
  }
  const CUresult result = forward();
  if (event.as<OtherCall>() == nullptr ||
      std::string_view(event.entry.name).starts_with("cuGraph")) {
    const auto lock = state_.buffers.lock();
    state_.graphs.follow(event, result);
  }
  return result;
}

CUresult Tracer::run_work(const Event& event, const Run& next) {
  auto lock = state_.buffers.lock();
  const bool can_trace = state_.kernels() != nullptr;
  const bool may_be_captured = state_.graphs.has_active_capture();
  lock.unlock();
  if (!can_trace) {
    return next();
  }
  if (may_be_captured && is_capturing(event.stream)) {
    return capture(event, next);
  }
  const OperationKind kind = kind_of(event);
  const Operands operands = operands_of(event, state_.session->kernels());
  const OperationPointer operation = state_.new_operation(
      state_.sites.site_of(kind, event.entry.name, event.function()), event.stream);
  lock.lock();
  if (const auto* const graph = event.as<GraphLaunch>()) {
    add_graph_targets(*operation, graph->graph, state_);
  } else {
    add_targets(*operation, operands, state_);
  }
  if (!state_.options.inspects) {
    state_.buffers.leave_out_inputs(*operation);
  }
  state_.buffers.begin(*operation);
  lock.unlock();

  const bool waits = waits_for_its_stream(event, kind);
  const CUresult result = state_.schedule->submit(
      event, operation,
      [this, operation, waits](CUstream stream, const Run& call) {
        return execute(operation, waits, stream, call);
      },
      next);
  if (waits && result == CUDA_SUCCESS) {
    state_.order.note_wait(Sync::Scope::stream, event.stream);
  }
  return result;
}

CUresult Tracer::capture(const Event& event, const Run& next) {
  const Operands operands = operands_of(event, state_.session->kernels());
  const CUresult result = next();
  if (result == CUDA_SUCCESS) {
    const auto lock = state_.buffers.lock();
    CapturedWork& work = state_.graphs.captured_on(event.stream);
    for (const Operands::Address& address : operands.addresses) {
      const BufferPointer buffer = state_.buffers.find(address.value);
      if (buffer && (address.may_be_written || !buffer->is_on_host())) {
        work.add(buffer);
      }
    }
    std::ranges::copy(operands.downloads, std::back_inserter(work.downloads));
  }
  return result;
}

CUresult Tracer::execute(const OperationPointer& operation, bool waits, CUstream stream,
                         const Run& call) {
  wait_for_fills(*operation, stream);
  const CUresult result = call();
  std::vector<checksum::Part> parts;
  parts.reserve(operation->targets.size());
  auto lock = state_.buffers.lock();
  ChecksumKernels& kernels = *state_.kernels();
  bool has_slots = true;
  for (Target& target : operation->targets) {
    if (result == CUDA_SUCCESS && target.is_summed) {
      target.slot = kernels.take_slot();
      has_slots = has_slots && target.slot;
      parts.push_back({target.buffer->start, target.buffer->bytes, target.slot.value_or(0)});
    }
  }
  lock.unlock();
  CUresult summed = result;
  if (result == CUDA_SUCCESS) {
    read_downloads(operation, waits, stream);
    summed = has_slots ? kernels.sum(parts, stream) : CUDA_ERROR_OUT_OF_MEMORY;
    // The program may go on to free or overwrite the buffer from any stream.
    if (waits && !parts.empty() && summed == CUDA_SUCCESS) {
      driver().cuStreamSynchronize(stream);
    }
    if (summed != CUDA_SUCCESS && !is_sticky(summed)) {
      state_.session->log().add_error("a checksum could not be queued", summed);
    }
  }
  lock.lock();
  if (result == CUDA_SUCCESS && (summed == CUDA_SUCCESS || is_sticky(summed))) {
    state_.queue.add(operation, kernels);
  } else {
    state_.queue.drop(*operation, kernels);
  }
  return result;
}

/// Programs often use a stream-ordered allocation on another stream without waiting for it. That
/// works without the fill, so it must work with it.
void Tracer::wait_for_fills(const Operation& operation, CUstream stream) {
  const auto is_unfilled = [&](const Target& target) {
    const std::optional<StreamPosition>& fill = target.buffer->fill;
    // A schedule may have moved the operation to a stream that follows none of the program's.
    return fill && (stream != operation.position.stream.stream ||
                    (fill->stream != operation.position.stream &&
                     !state_.order.table().precedes(*fill, stream)));
  };
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds max_wait(10);  // That stream may be waiting for this thread.
  std::optional<Clock::time_point> deadline;
  auto lock = state_.buffers.lock();
  while (std::ranges::any_of(operation.targets, is_unfilled) &&
         Clock::now() < (deadline = deadline.value_or(Clock::now() + max_wait))) {
    lock.unlock();
    std::this_thread::yield();
    lock.lock();
    state_.queue.collect(true);
  }
}

void Tracer::read_downloads(const OperationPointer& operation, bool have_arrived,
                            CUstream stream) const {
  for (std::size_t index = 0; index < operation->downloads.size(); ++index) {
    const auto read = [operation, index, &observe = state_.options.on_download] {
      if (observe) {
        observe(*operation, index);
      }
      Download& download = *operation->downloads[index];
      download.digest = digest_of(download.region);
    };
    if (have_arrived) {
      read();
    } else {
      on_arrival(operation->downloads[index]->region, stream, read);
    }
  }
}

void Tracer::finish_context(CUcontext context) {
  const ScopedContext scope(context);
  auto lock = state_.buffers.lock();
  const bool may_wait = state_.kernels() != nullptr && !state_.graphs.has_active_capture();
  lock.unlock();
  if (may_wait) {
    note_error(state_.schedule->forward({.details = ContextRelease{context}},
                                        [] { return driver().cuCtxSynchronize(); }));
  }
  lock.lock();
  state_.queue.collect(true);
}

void Tracer::note_error(CUresult result) {
  if (!is_kernel_fault(result)) {
    return;
  }
  std::uint64_t none = 0;
  shared(state_.counters->kernel_fault).compare_exchange_strong(none, result);
  const auto lock = state_.buffers.lock();
  if (const ChecksumKernels* const kernels = state_.kernels()) {
    state_.queue.give_up(*kernels);
  }
}

}  // namespace cufault::shim::tracing
