#include <string_view>

#include <cufault/trace/shim/graph_work.hpp>

namespace cufault::shim::tracing {

void GraphWork::follow(const Event& event, CUresult result) {
  if (event.as<CaptureEnd>() != nullptr && !is_capturing(event.stream)) {
    capturing_.erase(StreamId(event.stream));
  }
  if (result != CUDA_SUCCESS) {
    return;
  }
  const std::string_view call = event.entry.name;
  if (event.as<CaptureBegin>() != nullptr) {
    capturing_.emplace(event.stream);
  } else if (const auto* const made = event.as<GraphInstantiate>()) {
    by_handle_[*made->executable] = by_handle_[made->graph];
  } else if (const auto* const destroyed = event.as<GraphDestroy>()) {
    by_handle_.erase(destroyed->handle);
  } else if (call.starts_with("cuGraphAdd") || call.find("NodeSetParams") != std::string::npos) {
    has_edited_graph_ = true;  // The call's arguments are not known.
  }
}

CapturedWork& GraphWork::captured_on(CUstream stream) {
  auto& work = by_handle_[captured_graph(stream)];
  if (!work) {
    work = std::make_shared<CapturedWork>();
  }
  return *work;
}

const CapturedWork* GraphWork::of(CUgraphExec executable) const {
  const auto found = by_handle_.find(executable);
  return found != by_handle_.end() && !has_edited_graph_ ? found->second.get() : nullptr;
}

}  // namespace cufault::shim::tracing
