#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include <cufault/trace/shim/buffer_table.hpp>
#include <cufault/trace/shim/checksum_kernels.hpp>
#include <cufault/trace/shim/graph_work.hpp>
#include <cufault/trace/shim/operation_queue.hpp>
#include <cufault/trace/shim/site_registry.hpp>
#include <cufault/trace/shim/stream_order.hpp>

namespace cufault::shim::tracing {

/// The words that fill memory which the program has not written.
struct Patterns {
  std::uint32_t fresh = 0;
  std::uint32_t freed = 0;
  std::uint32_t redzone = 0;
};

struct TracerOptions {
  bool inspects = false;
  /// Without these, only fresh memory is filled, with zeros, and there are no redzones.
  std::optional<Patterns> patterns{};
  /// Sees each download as it arrives, perhaps on the driver's thread.
  std::function<void(const Operation&, std::size_t index)> on_download{};
};

/// Decides when the GPU gets the program's work. This one passes it on at once.
class Schedule {
 public:
  Schedule() = default;
  Schedule(const Schedule&) = delete;
  Schedule(Schedule&&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  Schedule& operator=(Schedule&&) = delete;
  virtual ~Schedule() = default;

  /// Before the program has queued anything in the current context.
  virtual void start_context() {}

  /// Queues an operation and its checksums on a stream. `call` queues the operation itself.
  using Execute = std::function<CUresult(CUstream stream, const Run& call)>;

  /// `execute` stays valid.
  virtual CUresult submit(const Event& event, const OperationPointer& /*operation*/,
                          const Execute& execute, const Run& next) {
    return execute(event.stream, next);
  }

  /// An operation that the tracer makes by itself, with no call of the program's to repeat.
  CUresult submit_own(CUstream stream, const OperationPointer& operation,
                      const std::function<CUresult(CUstream)>& queue) {
    return submit({.stream = stream, .details = OtherCall{}}, operation,
                  [queue](CUstream chosen, const Run& /*call*/) { return queue(chosen); }, {});
  }

  /// Any call that is no operation.
  virtual CUresult forward(const Event& /*event*/, const Run& next) { return next(); }
};

/// What the parts of the tracer share.
struct TraceState {
  TraceState(TracerOptions given, Session& owner, Schedule& chosen)
      : options(std::move(given)),
        session(&owner),
        schedule(&chosen),
        counters(&owner.log().counters<TraceCounters>()),
        sites(owner, *counters),
        buffers(owner.log(), order.table()),
        queue(owner.log(), *counters, buffers) {}

  /// The current context's, or null if they could not be loaded. It needs buffers.lock().
  [[nodiscard]] ChecksumKernels* kernels() const {
    const auto found = contexts.find(current_context());
    return found != contexts.end() ? found->second : nullptr;
  }

  /// The next operation of the site on the stream.
  OperationPointer new_operation(Site& site, CUstream stream) {
    auto operation = std::make_shared<Operation>(Operation{&site, order.add(stream), site.calls++});
    sites.count_stream(operation->position.stream);
    operation->thread = sites.thread_number();
    return operation;
  }

  TracerOptions options;
  Session* session;
  Schedule* schedule;
  TraceCounters* counters;
  SiteRegistry sites;
  StreamOrder order;
  BufferTable buffers;
  // buffers.lock() guards the rest.
  OperationQueue queue;
  GraphWork graphs;
  std::deque<ChecksumKernels> all_kernels;  ///< Kept after a context's end, for late callers.
  std::map<CUcontext, ChecksumKernels*> contexts;
};

}  // namespace cufault::shim::tracing
