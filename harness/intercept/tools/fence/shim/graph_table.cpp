#include "graph_table.hpp"

#include <algorithm>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {

void GraphTable::begin_capture(CUstream stream) {
  CUgraph graph = captured_graph(stream);
  active_[StreamId(stream)] = graph;
  if (CapturePointer& capture = captures_[graph]; !capture) {
    capture = std::make_shared<Capture>();
  }
}

void GraphTable::end_capture(CUstream stream, bool has_graph) {
  if (is_capturing(stream)) {  // The call came from the wrong thread or stream.
    return;
  }
  if (const auto ended = active_.extract(StreamId(stream)); ended && !has_graph) {
    captures_.erase(ended.mapped());
  }
}

void GraphTable::instantiate(CUgraphExec executable, CUgraph graph) {
  if (const CapturePointer capture = find(graph)) {
    capture->is_instantiated = true;
    captures_[executable] = capture;
  }
}

void GraphTable::destroy(const void* handle) {
  const auto entry = captures_.extract(handle);
  // A graph that was never instantiated may live on as a clone, or inside another.
  if (entry && !entry.mapped()->is_instantiated) {
    entry.mapped()->launches = {};
    entry.mapped()->unchecked = {};
    embedded_.push_back(entry.mapped());
  }
}

void GraphTable::forget(CUcontext ended) {
  std::erase_if(active_, [&](const auto& entry) { return entry.first.context == ended; });
}

CapturePointer GraphTable::find(const void* handle) const {
  const auto found = captures_.find(handle);
  return found != captures_.end() ? found->second : nullptr;
}

void GraphTable::pin_to_active(Slot& slot) const {
  for (const auto& [stream, graph] : active_) {
    pin(slot, find(graph));
  }
}

void GraphTable::pin(Slot& slot, const CapturePointer& capture) {
  std::erase_if(slot.graphs,
                [&](const auto& each) { return each.expired() || each.lock() == capture; });
  slot.graphs.emplace_back(capture);
}

}  // namespace cufault::shim
