#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <future>
#include <string_view>
#include <thread>

#include <cufault/base/scramble.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/shim/background_thread.hpp>
#include <cufault/shim/downloads.hpp>
#include <cufault/trace/shim/tracer.hpp>

#include "targets.hpp"

namespace cufault::shim::tracing {
namespace {

/// Forked after the driver had started. It cannot use the driver, and any lock may be held.
constinit std::atomic<bool> is_forked_child{false};

void read(Download& download) {
  std::uint64_t sum = 0;
  std::uint64_t position = 0;
  for_each_row(download.region, [&](std::span<std::byte> row) {
    for (std::size_t at = 0; at < row.size(); at += sizeof sum) {
      std::uint64_t word = 0;
      std::memcpy(&word, &row[at], std::min(sizeof word, row.size() - at));
      sum += scramble(word, ++position);
      download.has_stray_word = download.has_stray_word ||
                                checksum::is_stray(static_cast<std::uint32_t>(word)) ||
                                checksum::is_stray(static_cast<std::uint32_t>(word >> 32U));
    }
  });
  download.digest = sum | 1U;
}

class TraceTool final : private Schedule, public Tracer {
 public:
  TraceTool(const TraceSettings& settings, Session& session)
      : Tracer({.inspects = settings.inspects}, session, *this) {}
};

const ToolRegistration<TraceTool, TraceSettings> trace_registration;

}  // namespace

Tracer::Tracer(TracerOptions options, Session& session, Schedule& schedule)
    : state_(std::move(options), session, schedule),
      allocator_(state_),
      unseen_writes_(state_, [this](const OperationPointer& look, bool waits, CUstream stream) {
        return execute(look, waits, stream, [] { return CUDA_SUCCESS; });
      }) {}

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
  if (const auto* const free = event.as<Free>()) {
    unseen_writes_.look_before_free(free->address, event);
    return next();
  }
  if (const auto* const unpin = event.as<Unpin>()) {
    unseen_writes_.look_before_free(reinterpret_cast<CUdeviceptr>(unpin->address), event);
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
  unseen_writes_.look_before(*operation, event);

  const auto* const copy = event.as<Copy>();
  const bool is_blocking = copy != nullptr && !copy->is_async && kind != OperationKind::copy;
  const CUresult result = state_.schedule->submit(
      event, operation,
      [this, operation, is_blocking](CUstream stream, const Run& call) {
        return execute(operation, is_blocking, stream, call);
      },
      next);
  // The driver waits for a download into pageable memory too.
  if (result == CUDA_SUCCESS &&
      (is_blocking || (kind == OperationKind::download && copy != nullptr &&
                       !device_address_of(copy->regions.front().to)))) {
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
      } else if (buffer) {
        buffer->is_in_a_graphs_copy = true;
      }
    }
    std::ranges::copy(operands.downloads, std::back_inserter(work.downloads));
  }
  return result;
}

CUresult Tracer::execute(const OperationPointer& operation, bool is_blocking, CUstream stream,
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
      parts.push_back(
          {.start = target.buffer->start,
           .bytes = target.buffer->bytes,
           .slot = target.slot.value_or(0),
           .may_hold_pattern = state_.options.patterns || !target.buffer->is_on_host()});
    }
  }
  lock.unlock();
  CUresult summed = result;
  if (result == CUDA_SUCCESS) {
    read_downloads(operation, is_blocking, stream);
    summed = has_slots ? kernels.sum(parts, stream) : CUDA_ERROR_OUT_OF_MEMORY;
    // The program may go on to free or overwrite the buffer from any stream.
    if (is_blocking && !parts.empty() && summed == CUDA_SUCCESS) {
      const ScopedContext unaffected_by_captures;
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
    const auto take = [operation, index, &observe = state_.options.on_download] {
      if (observe) {
        observe(*operation, index);
      }
      read(*operation->downloads[index]);
    };
    if (have_arrived) {
      take();
    } else {
      on_arrival(operation->downloads[index]->region, stream, take);
    }
  }
}

/// A program may end while a kernel still runs, so this gives up once nothing finishes any more.
CUresult Tracer::wait_for(CUcontext context) {
  constexpr std::chrono::seconds max_silence(10);
  std::packaged_task synchronize([context] {
    const ScopedContext scope(context);
    return driver().cuCtxSynchronize();
  });
  std::future<CUresult> result = synchronize.get_future();
  start_background_thread(std::move(synchronize));
  const auto count_unfinished = [this] {
    const auto lock = state_.buffers.lock();
    state_.queue.collect(true);
    return state_.queue.size();
  };
  for (std::size_t before = count_unfinished();
       !has_given_up_ && result.wait_for(max_silence) != std::future_status::ready;) {
    const std::size_t now = count_unfinished();
    has_given_up_ = now >= std::exchange(before, now);
  }
  return has_given_up_ ? CUDA_ERROR_NOT_READY : result.get();
}

void Tracer::finish_context(CUcontext context) {
  const ScopedContext scope(context);
  auto lock = state_.buffers.lock();
  const bool may_wait = state_.kernels() != nullptr && !state_.graphs.has_active_capture();
  lock.unlock();
  if (may_wait) {
    const CUresult result = state_.schedule->forward({.details = ContextRelease{context}},
                                                     [&] { return wait_for(context); });
    note_error(result);
    if (result == CUDA_SUCCESS) {
      unseen_writes_.look_at_end(context);
    }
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
