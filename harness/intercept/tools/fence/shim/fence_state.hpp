#pragma once

#include <atomic>
#include <cstdint>

#include <cufault/fence/messages.hpp>
#include <cufault/shim/origin_table.hpp>
#include <cufault/shim/session.hpp>

#include "check_queue.hpp"
#include "fence_log_writer.hpp"
#include "graph_table.hpp"
#include "slot_cache.hpp"
#include "slot_table.hpp"
#include "stream_marks.hpp"

namespace cufault::shim {

/// Where a thread last queued work. cudaMalloc names no stream, so this predicts the next one.
struct LastWork {
  CUstream stream = nullptr;
  CUgraph graph = nullptr;  ///< Set if that stream was being captured.
};

/// What the parts of the fence share.
struct FenceState {
  FenceState(FenceSettings given, Session& owner)
      : settings(std::move(given)),
        session(&owner),
        log(owner),
        origins(owner.stacks()),
        marks(owner.streams()),
        checks(owner, log),
        cache(marks) {}

  [[nodiscard]] bool has_active_capture() {
    const auto lock = slots.lock();
    return graphs.has_active_capture();
  }

  FenceSettings settings;
  Session* session;
  FenceLogWriter log;
  OriginTable origins;
  StreamMarks marks;
  CheckQueue checks;
  SlotTable slots;
  // slots.lock() guards the rest.
  GraphTable graphs;
  SlotCache cache;
  /// Launches of graphs that were built node by node, and so may have written anywhere.
  std::uint64_t unknown_graph_launches = 0;
  CUstream last_stream = CU_STREAM_LEGACY;  ///< Of any thread.

  static inline thread_local LastWork last_work;
};

}  // namespace cufault::shim
