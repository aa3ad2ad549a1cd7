#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include <cufault/shim/log_writer.hpp>
#include <cufault/trace/shim/operation.hpp>

namespace cufault::shim::tracing {

/// The program's buffers, and who last had each. Every function needs lock().
class BufferTable {
 public:
  BufferTable(const ShimLogWriter& log, const StreamTable& order) : log_(&log), order_(&order) {}

  /// It also guards the buffers and the queue of operations. It is not held while work is queued:
  /// that blocks when a queue is full, perhaps until another thread launches.
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  void add(const BufferPointer& buffer);

  /// Null if no live buffer starts there.
  BufferPointer remove(CUdeviceptr start);

  /// The live buffer that holds the address, or null.
  [[nodiscard]] BufferPointer find(CUdeviceptr address) const;
  [[nodiscard]] std::vector<BufferPointer> all(CUcontext context) const;

  /// Reading large inputs again would be most of a trace's cost. So a library's kernel that fills a
  /// new tensor gets no checksum of an argument that it has been seen to leave as it is. Call it
  /// before begin().
  void leave_out_inputs(Operation& operation) const;

  /// Notes that the operation has its targets, and finds the operations that it may overtake.
  void begin(Operation& operation);

  /// Undoes begin() for one target, once its entry is written.
  void finish(Buffer& buffer);

  /// Lets another buffer have the ID, once this one is freed and no operation has it.
  void recycle_if_unused(Buffer& buffer);

 private:
  void add_access(Operation& operation, Buffer& buffer);
  void learn_workspace(const Buffer& freed);

  const ShimLogWriter* log_;
  const StreamTable* order_;
  std::mutex mutex_;
  std::map<CUdeviceptr, BufferPointer> live_;
  std::uint64_t allocations_ = 0;
  std::uint32_t last_id_ = 0;
  std::vector<std::uint32_t> free_ids_;
  std::set<UnorderedPair> logged_pairs_;
};

}  // namespace cufault::shim::tracing
