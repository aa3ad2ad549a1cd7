#include <cufault/trace/shim/stream_order.hpp>

namespace cufault::shim::tracing {

StreamPosition StreamOrder::add(CUstream stream) {
  enter(stream);
  return table_.add_own_work(stream);
}

void StreamOrder::enter(CUstream stream) {
  const StreamId id(stream);
  const std::scoped_lock lock(mutex_);
  if (stream == CU_STREAM_LEGACY) {
    for (const auto& [other, is_blocking] : is_blocking_) {
      if (is_blocking && other.context == id.context) {
        table_.add_wait(id, other);
      }
    }
    return;
  }
  const auto [entry, is_new] = is_blocking_.try_emplace(id, true);
  if (is_new && stream != CU_STREAM_PER_THREAD) {
    unsigned flags = 0;
    driver().cuStreamGetFlags(stream, &flags);
    entry->second = (flags & CU_STREAM_NON_BLOCKING) == 0;
  }
  if (entry->second) {
    table_.add_wait(id, StreamId(CU_STREAM_LEGACY));
  }
}

void StreamOrder::note_wait(Sync::Scope scope, CUstream stream) {
  table_.intercept({.stream = stream, .details = Sync{.scope = scope}},
                   [] { return CUDA_SUCCESS; });
}

void StreamOrder::forget(CUstream destroyed) {
  enter(CU_STREAM_LEGACY);  // Which still waits for the stream's work, if it did before.
  const std::scoped_lock lock(mutex_);
  is_blocking_.erase(StreamId(destroyed));
}

}  // namespace cufault::shim::tracing
