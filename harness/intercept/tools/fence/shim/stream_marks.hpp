#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <cufault/shim/stream_table.hpp>

namespace cufault::shim {

enum class WorkKind {
  other,
  check,       ///< The fence's last check of a resized slot's earlier redzones.
  kernel,      ///< It may read addresses from memory.
  collective,  ///< A kernel that waits for other ranks.
};

/// A context's events that no mark is using.
struct SpareEvents {
  std::mutex mutex;
  std::vector<CUevent> events;
};

/// An event that follows some of the program's work, and the fence's check of it.
struct Mark {
  Mark(StreamId on, WorkKind of, std::shared_ptr<SpareEvents> from)
      : stream(on), kind(of), spare(std::move(from)) {}
  Mark(const Mark&) = delete;
  Mark(Mark&&) = delete;
  Mark& operator=(const Mark&) = delete;
  Mark& operator=(Mark&&) = delete;
  ~Mark();

  /// The place of the event. The mark must be closed.
  [[nodiscard]] StreamPosition position() const { return {stream, operations}; }

  StreamId stream;
  WorkKind kind;
  std::atomic<bool> is_open{true};  ///< Until `operations` and `event` are set.
  mutable std::atomic<bool> has_finished{false};
  std::uint64_t operations = 0;
  CUevent event = nullptr;  ///< Null if it could not be recorded.
  std::shared_ptr<SpareEvents> spare;
};

using MarkPointer = std::shared_ptr<const Mark>;
using Marks = std::vector<MarkPointer>;

/// Keeps only the latest of each stream.
void add_mark(Marks& marks, const MarkPointer& mark);

/// Adds each of `from` to `to`, and leaves it empty with its capacity.
void move_marks(Marks& from, Marks& to);

bool has_open_mark(const Marks& marks);

/// Says when work has finished, and makes other work wait for it. An event costs the GPU nothing,
/// and unlike a stream's handle it stays usable when the stream is captured or destroyed.
class StreamMarks {
 public:
  explicit StreamMarks(StreamTable& streams) : streams_(&streams) {}

  MarkPointer record(CUstream stream, WorkKind kind);

  /// The same in two steps, for a mark that also covers the work in between.
  std::shared_ptr<Mark> open(const StreamId& stream, WorkKind kind);
  void close(Mark& mark) const;

  /// Adds that of the latest kernel of each of the context's streams, unless it is known to have
  /// finished.
  void add_latest_kernels(Marks& marks, CUcontext context);

  /// `may_ask` allows asking the driver, which is not safe during a capture.
  [[nodiscard]] bool has_finished(const Mark& mark, bool may_ask) const;

  /// Whether the work is sure to finish before anything that is queued on `stream` from now on.
  [[nodiscard]] bool precedes(const Mark& mark, const StreamId& stream, bool may_ask) const;

  /// Makes that so, without blocking the host. This and the next take only closed marks.
  static void order_before(const Mark& mark, CUstream stream);

  /// Blocks the host.
  void wait_for(const Marks& marks) const;

  void forget(CUcontext ended);

 private:
  struct ContextMarks {
    std::shared_ptr<SpareEvents> spare = std::make_shared<SpareEvents>();
    Marks latest_kernels;
  };

  StreamTable* streams_;
  std::mutex mutex_;
  std::map<CUcontext, ContextMarks> contexts_;
};

}  // namespace cufault::shim
