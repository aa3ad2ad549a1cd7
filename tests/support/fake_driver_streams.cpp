// Streams, events, captures and graphs.

#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "fake_driver.hpp"

namespace cufault::test::driver {
namespace {

/// An executable too.
using Graph = std::vector<Work>;

struct Streams {
  std::uint64_t queued = 0;
  std::deque<char> handles;  ///< Only their addresses count.
  std::map<CUstream, Context*> contexts;
  std::map<CUevent, Point> events;
  std::map<const void*, Graph> graphs;
  std::map<CUstream, CUgraph> captures;
  bool is_capture_invalid = false;
};

Streams& streams() {
  static auto* const only = new Streams;
  return *only;
}

thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

template <class Handle>
Handle new_handle() {
  return reinterpret_cast<Handle>(&streams().handles.emplace_back());
}

auto first_before(const Point& point) {
  return std::ranges::find_if(point.context->queue, [&](const Queued& each) {
    return each.point.stream == point.stream && each.point.number <= point.number;
  });
}

bool is_pending(const Point& point) {
  return point.context != nullptr && first_before(point) != point.context->queue.end();
}

CUresult query(const Point& point) {
  return is_pending(point) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult describe_capture(CUstream stream, CUstreamCaptureStatus* status, CUgraph* graph) {
  const Lock lock = lock_driver();
  const auto capture = streams().captures.find(stream);
  const bool is_active = capture != streams().captures.end();
  *status = is_active ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  *graph = is_active ? capture->second : nullptr;
  return CUDA_SUCCESS;
}

CUresult begin_capture(CUstream stream) {
  streams().graphs[streams().captures[stream] = new_handle<CUgraph>()];
  return CUDA_SUCCESS;
}

CUresult end_capture(CUstream stream, CUgraph* graph) {
  const auto ended = streams().captures.extract(stream);
  if (!ended) {
    return CUDA_ERROR_ILLEGAL_STATE;
  }
  if (std::exchange(streams().is_capture_invalid, false)) {
    *graph = nullptr;
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  }
  *graph = ended.mapped();
  return CUDA_SUCCESS;
}

CUresult launch_graph(Call& call, CUgraphExec executable, CUstream stream) {
  if (!streams().graphs.contains(executable)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  for (const Work& node : streams().graphs[executable]) {
    call.queue(stream, node);
  }
  return CUDA_SUCCESS;
}

CUresult destroy_graph(const void* handle) {
  const Lock lock = lock_driver();
  return streams().graphs.erase(handle) == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

bool is_unsafe_during_capture() {
  return !streams().captures.empty() && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
}

Context& Call::context_of(CUstream stream) const {
  const auto found = streams().contexts.find(stream);
  return found != streams().contexts.end() ? *found->second : *context_;
}

CUresult Call::queue(CUstream stream, Work work, std::optional<Point> after) {
  constexpr std::size_t max_queued = 1024;
  if (const auto capture = streams().captures.find(stream); capture != streams().captures.end()) {
    streams().graphs[capture->second].push_back(std::move(work));
    return after ? CUDA_ERROR_STREAM_CAPTURE_ISOLATION : CUDA_SUCCESS;
  }
  ++streams().queued;
  std::deque<Queued>& queue = context_of(stream).queue;
  queue.push_back({end_of(stream), std::move(work), after});
  static const bool is_eager = env_number("FAKE_EAGER") != 0;
  return queue.size() < max_queued && !is_eager ? CUDA_SUCCESS : wait_for_context();
}

Point Call::end_of(CUstream stream) const {
  return {&context_of(stream), stream, streams().queued};
}

// NOLINTNEXTLINE(misc-no-recursion): an event is recorded before a stream can wait for it.
CUresult Call::wait_for(Point point) {
  while (current_fault() == CUDA_SUCCESS && is_pending(point)) {
    if (const auto after = std::exchange(first_before(point)->after, {})) {
      wait_for(*after);
      continue;
    }
    const CUresult result = first_before(point)->work();
    if (result == CUDA_ERROR_NOT_READY) {
      lock_.unlock();  // The work stays queued, so others who wait for it block too.
      while (true) {
        pause();
      }
    }
    set_fault(result);
    point.context->queue.erase(first_before(point));
  }
  return current_fault();
}

CUresult Call::wait_for_stream(CUstream stream) {
  if (is_unsafe_during_capture()) {
    streams().is_capture_invalid = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  return streams().captures.contains(stream) ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                             : wait_for(end_of(stream));
}

CUresult Call::wait_for_context() {
  while (current_fault() == CUDA_SUCCESS && !context_->queue.empty()) {
    wait_for(context_->queue.front().point);
  }
  return current_fault();
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-*): the driver's interface.
FAKE_TWINS(cuStreamSynchronize, _ptsz, (CUstream stream),
           return call.wait_for_stream(or_default(stream)))
FAKE_TWINS(cuStreamQuery, _ptsz, (CUstream stream), return query(call.end_of(or_default(stream))))
FAKE_TWINS(cuEventRecord, _ptsz, (CUevent event, CUstream stream),
           streams().events[event] = call.end_of(or_default(stream));
           return CUDA_SUCCESS)
FAKE_TWINS(
    cuStreamWaitEvent, _ptsz, (CUstream stream, CUevent event, unsigned),
    return call.queue(or_default(stream), [] { return CUDA_SUCCESS; }, streams().events[event]))
FAKE_TWINS(cuStreamBeginCapture_v2, _ptsz, (CUstream stream, CUstreamCaptureMode),
           return begin_capture(or_default(stream)))
FAKE_TWINS(cuStreamEndCapture, _ptsz, (CUstream stream, CUgraph* graph),
           return end_capture(or_default(stream), graph))
FAKE_TWINS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream stream),
           return launch_graph(call, executable, or_default(stream)))

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context([&](Call& call) {
    *stream = new_handle<CUstream>();
    streams().contexts[*stream] = &call.context();
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return in_context([&](Call& call) {
    *context = reinterpret_cast<CUcontext>(&call.context_of(stream));
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamGetFlags(CUstream /*stream*/, unsigned* flags) {
  *flags = CU_STREAM_NON_BLOCKING;
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return in_context([&](Call& call) {
    return call.queue(stream, [=] {
      function(data);
      return CUDA_SUCCESS;
    });
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return in_context([&](Call&) {
    *event = new_handle<CUevent>();
    return CUDA_SUCCESS;
  });
}

CUresult cuEventQuery(CUevent event) {
  return in_context([&](Call&) { return query(streams().events[event]); });
}

CUresult cuEventSynchronize(CUevent event) {
  return in_context([&](Call& call) { return call.wait_for(streams().events[event]); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  CUgraph graph = nullptr;
  return describe_capture(stream, status, &graph);
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status,
                                   cuuint64_t* /*id*/, CUgraph* graph,
                                   const CUgraphNode** /*nodes*/, std::size_t* /*count*/) {
  return describe_capture(stream, status, graph);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* /*nodes*/, std::size_t* count) {
  const Lock lock = lock_driver();
  *count = streams().graphs[graph].size();
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return in_context([&](Call&) {
    *executable = new_handle<CUgraphExec>();
    streams().graphs[*executable] = streams().graphs[graph];
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphDestroy(CUgraph graph) { return destroy_graph(graph); }

CUresult cuGraphExecDestroy(CUgraphExec executable) { return destroy_graph(executable); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming, readability-inconsistent-*)

}  // namespace cufault::test::driver
