#pragma once

#include <deque>
#include <map>
#include <memory>

#include <cufault/trace/shim/buffer_table.hpp>
#include <cufault/trace/shim/checksum_kernels.hpp>
#include <cufault/trace/shim/entry_writer.hpp>

namespace cufault::shim::tracing {

/// The operations whose answers are yet to arrive. It writes their entries in the order of the
/// calls. Every function needs BufferTable's lock.
class OperationQueue {
 public:
  OperationQueue(const ShimLogWriter& log, TraceCounters& counters, BufferTable& buffers)
      : counters_(&counters), buffers_(&buffers), writer_(log, counters) {}

  /// An operation that has been queued, with its kernels.
  void add(OperationPointer operation, ChecksumKernels& kernels);

  /// For one that could not be.
  void drop(Operation& operation, ChecksumKernels& kernels);

  /// Writes what has arrived. Unless `looks_past_unfinished`, only up to the first that has not.
  void collect(bool looks_past_unfinished = false);

  /// After a fault or at a context's end, when no more of its answers will come.
  void give_up(const ChecksumKernels& kernels);

  [[nodiscard]] std::size_t size() const { return queue_.size(); }

 private:
  struct Queued {
    OperationPointer operation;
    ChecksumKernels* kernels;
  };

  static bool has_arrived(const Queued& queued);
  void write(const Queued& queued, bool has_faulted);

  TraceCounters* counters_;
  BufferTable* buffers_;
  EntryWriter writer_;
  std::deque<Queued> queue_;
};

}  // namespace cufault::shim::tracing
