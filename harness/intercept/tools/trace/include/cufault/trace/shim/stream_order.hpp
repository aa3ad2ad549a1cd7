#pragma once

#include <map>
#include <mutex>

#include <cufault/shim/stream_table.hpp>

namespace cufault::shim::tracing {

/// The order that the program has asked for, with the legacy stream's implicit waits. It is not the
/// session's table, which sees only the calls that reach the driver at once.
class StreamOrder {
 public:
  /// Counts an operation, and returns the place after it.
  StreamPosition add(CUstream stream);

  /// Only applies the implicit waits, as for a sync of the stream.
  void enter(CUstream stream);

  /// For a sync, an event's record or a stream's wait.
  CUresult follow(const Event& event, const Run& next) { return table_.intercept(event, next); }

  /// For a call that has waited as a sync would.
  void note_wait(Sync::Scope scope, CUstream stream);

  /// The handle may come back with other flags.
  void forget(CUstream destroyed);

  [[nodiscard]] const StreamTable& table() const { return table_; }
  CUstream side_stream() { return table_.side_stream(); }

 private:
  StreamTable table_;
  std::mutex mutex_;
  std::map<StreamId, bool> is_blocking_;
};

}  // namespace cufault::shim::tracing
