#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <thread>

#include <cufault/shim/tool.hpp>

namespace cufault::shim {

/// A default stream has the same handle in every context, or on every thread, so a handle alone
/// does not name a stream.
struct StreamId {
  /// What that handle means to this thread now.
  explicit StreamId(CUstream handle);

  CUstream stream;
  CUcontext context;
  std::thread::id thread;

  auto operator<=>(const StreamId&) const = default;
};

/// A place in a stream: all that had been queued on it by some moment.
struct StreamPosition {
  StreamId stream;
  std::uint64_t operations = 0;
};

/// Follows the order that events and syncs give to the streams' work, as vector clocks. It does not
/// model the legacy stream's implicit waits, so it may know less than the GPU does, but never more.
///
/// The session runs it as its last tool, so it is up to date in any other tool's after().
class StreamTable final : public Tool {
 public:
  [[nodiscard]] EventMask wants() const override;
  CUresult intercept(const Event& event, const Run& next) override;

  /// After the last launch, copy or memset that was queued on the stream.
  [[nodiscard]] StreamPosition position_of(CUstream stream) const;

  /// Counts what a tool has just queued on the stream, and returns the place after it.
  StreamPosition add_own_work(CUstream stream);

  /// Whether the host has waited for that work.
  [[nodiscard]] bool has_finished(const StreamPosition& position) const;

  /// Whether that work is sure to finish before anything that is queued on `stream` from now on.
  [[nodiscard]] bool precedes(const StreamPosition& position, CUstream stream) const;

  /// Whether the wait or the query would wait for that work.
  [[nodiscard]] bool is_awaited_by(const StreamPosition& position, const Event& sync) const;

  /// For an order that no event gives: what is queued on `stream` from now on follows `earlier`.
  void add_wait(const StreamId& stream, const StreamId& earlier);

  /// A stream for the shim's own work in the current context. On the program's streams, that work
  /// would wait for the program's, or join its capture.
  CUstream side_stream();

 private:
  /// How many of each stream's operations come before some point.
  using Clock = std::map<StreamId, std::uint64_t>;

  /// The work that a wait waits for, or that an event follows.
  [[nodiscard]] Clock covered_by(const Event& event) const;
  [[nodiscard]] Clock clock_of(const Sync& sync, CUstream stream) const;
  void record(const Event& event);

  mutable std::mutex mutex_;
  std::map<StreamId, Clock> streams_;
  std::map<CUevent, Clock> events_;
  Clock finished_;
  std::map<CUcontext, CUstream> side_streams_;
};

}  // namespace cufault::shim
