#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <cufault/shim/origin_table.hpp>
#include <cufault/shim/stream_table.hpp>
#include <cufault/trace/messages.hpp>

namespace cufault::shim::tracing {

/// What the checksums have shown of the large buffers that a kernel gets in one argument.
struct ArgumentHistory {
  int times_unchanged = 0;
  bool was_written = false;
};

struct Site {
  enum class Use { unknown, workspaces, other };

  std::uint32_t number = 0;
  std::uint64_t id = 0;
  OperationKind kind = OperationKind::launch;
  Origin origin{};
  bool is_collective = false;  ///< A kernel that waits for other ranks.
  std::atomic<std::uint32_t> calls{0};
  std::atomic<Use> use{Use::unknown};  ///< Of an allocation site's buffers so far.
  /// By their offsets. BufferTable's lock guards them.
  std::map<std::uint16_t, ArgumentHistory> arguments{};
};

/// What happens to the tensors of one size that one call allocates. Filling them all would cost as
/// much as summing them, so the second gets a pattern, which shows whether its first writer leaves
/// any of it. If not, later ones have the same checksums without a fill.
struct FillHistory {
  int allocations = 0;
  const Site* overwriter = nullptr;
};

/// An operation that was given a buffer.
struct Access {
  StreamPosition position;
  const Site* site = nullptr;
};

/// One allocation. BufferTable's lock guards what changes.
struct Buffer {
  static constexpr int max_early_uses = 3;

  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  MemoryKind kind = MemoryKind::device;
  CUcontext context = nullptr;
  Site* site = nullptr;
  bool is_stream_ordered = false;
  bool is_registered = false;
  bool is_summed = true;
  bool is_mapped = true;  ///< A graph's memory is not, until the graph is launched.
  bool is_freed = false;
  bool is_in_a_graphs_copy = false;

  std::uint32_t id = 0;
  int pending = 0;                 ///< Operations that have it, and are not known to have finished.
  int calls_in_progress = 0;       ///< Those of them that are not even queued yet.
  std::vector<Access> accesses{};  ///< The latest few of each stream.
  std::optional<StreamPosition> fill{};  ///< Until its first fill is known to have finished.

  FillHistory* probe = nullptr;      ///< If it has that pattern, and no writer yet.
  const Site* overwriter = nullptr;  ///< If it has no fill, and so no checksum before that site's.
  int early_uses = 0;                ///< Before either writer.

  // For telling a workspace: see BufferTable::learn_workspace().
  std::uint64_t allocations_at_first_use = 0;
  bool is_only_for_nvidia = true;
  bool is_for_one_kernel = false;  ///< A library's.
  bool came_with_an_output = false;

  // As of its latest entry.
  bool is_new = true;
  std::uint64_t digest = 0;
  std::uint32_t found = 0;

  [[nodiscard]] bool is_on_host() const {
    return kind == MemoryKind::managed || kind == MemoryKind::pinned;
  }
};

using BufferPointer = std::shared_ptr<Buffer>;

struct Target {
  BufferPointer buffer;
  bool is_summed = true;
  std::uint16_t offset = 0;
  std::uint8_t parameter = TraceEntry::no_parameter;
  std::optional<std::uint32_t> slot{};  ///< Where a kernel will answer.
  ArgumentHistory* history = nullptr;   ///< If it is summed to learn whether the kernel writes it.
};

/// What a copy brings to the host.
struct Download {
  CopyRegion region;
  std::atomic<std::uint64_t> digest{0};  ///< 0 until it has arrived.
  bool has_stray_word = false;
};

/// A launch, a graph's launch, a copy or a memset; or the fill of a buffer that is new or freed.
struct Operation {
  Site* site = nullptr;
  StreamPosition position;
  std::uint32_t occurrence = 0;
  std::uint32_t thread = 0;
  std::uint32_t scalars = 0;
  std::vector<Target> targets{};
  std::vector<std::shared_ptr<Download>> downloads{};
  /// The earlier operations that it may overtake, each with the site of the buffer that they share.
  std::vector<std::pair<Access, const Site*>> unordered{};
};

using OperationPointer = std::shared_ptr<Operation>;

}  // namespace cufault::shim::tracing
