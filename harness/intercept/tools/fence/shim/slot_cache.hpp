#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "graph_table.hpp"
#include "slot_table.hpp"

namespace cufault::shim {

/// The slot that an allocation needs, and the stream that is likely to use it first.
struct SlotRequest {
  StreamId stream;
  std::size_t alignment = 1;
  bool has_pages = false;
  std::size_t bytes = 0;
  std::size_t capacity = 0;
  bool is_any_capture_active = false;
  CapturePointer capture{};  ///< The one that this thread is recording.
};

/// A framework's freed slots, which stay mapped so that using one again costs nothing. A slot is
/// handed out only if its earlier work precedes the likely stream's. Not thread-safe.
class SlotCache {
 public:
  explicit SlotCache(StreamMarks& marks) : marks_(&marks) {}

  /// A slot that the framework has freed.
  void put(const SlotPointer& slot);

  /// Null if a new slot is better. Give that one to note_new().
  SlotPointer take(const SlotRequest& request);
  void note_new(const Slot& slot);

  /// Call when a graph has gone.
  void unpin();

  /// The slots to release once their work has finished: those beyond the cache's limit, or all
  /// that no graph needs.
  std::vector<SlotPointer> take_surplus();
  std::vector<SlotPointer> take_all();

  /// The context's slots, or all if it is null. They stay in the cache.
  [[nodiscard]] std::vector<SlotPointer> all(CUcontext context) const;

  /// Takes the context's slots, whatever still needs them. `live_bytes` are gone too.
  std::vector<SlotPointer> forget(CUcontext ended, std::size_t live_bytes);

 private:
  /// By context, pages or none, and the size of the last allocation, whose redzones are still
  /// there. The latest come last.
  using Index = std::map<std::tuple<CUcontext, bool, std::size_t>, std::vector<SlotPointer>>;

  static void add_to(Index& index, const SlotPointer& slot);
  void add_idle(const SlotPointer& slot);
  void remove_idle(const SlotPointer& slot);
  SlotPointer take_same_size(const SlotRequest& request);
  SlotPointer take_other_size(const SlotRequest& request, bool heeds_possible_uses);
  [[nodiscard]] bool awaits_collective(const Slot& slot) const;
  [[nodiscard]] bool is_free_for(const Mark& mark, const SlotRequest& request) const;
  [[nodiscard]] bool fits(const Slot& slot, const SlotRequest& request,
                          bool heeds_possible_uses) const;
  void hand_on_work(Slot& slot) const;
  SlotPointer take_within_capture(const SlotRequest& request);
  [[nodiscard]] std::vector<SlotPointer> releasable() const;
  [[nodiscard]] bool exceeds_peak(std::size_t more_bytes, double factor) const;

  StreamMarks* marks_;
  Index idle_;
  Index pinned_;
  std::uint64_t frees_ = 0;
  std::size_t idle_bytes_ = 0;
  std::size_t live_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
};

}  // namespace cufault::shim
