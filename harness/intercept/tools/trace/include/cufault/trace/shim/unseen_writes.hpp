#pragma once

#include <functional>
#include <utility>

#include <cufault/trace/shim/trace_state.hpp>

namespace cufault::shim::tracing {

/// Sums managed and pinned memory between the program's operations. What has changed there was
/// written by the host, or by a kernel that read the address from memory.
class UnseenWrites {
 public:
  /// Queues the checksums of an operation that has no call.
  using Sum = std::function<CUresult(const OperationPointer&, bool waits, CUstream)>;

  UnseenWrites(TraceState& state, Sum sum) : state_(&state), sum_(std::move(sum)) {}

  /// So that the operation is not blamed for them.
  void look_before(const Operation& next, const Event& event);

  /// It waits for the GPU, as the driver's free does.
  void look_before_free(CUdeviceptr address, const Event& event);

  /// For the current context, whose work has finished.
  void look_at_end(CUcontext context);

 private:
  void look_last(const BufferPointer& buffer, const char* function);
  void submit(const OperationPointer& look, CUstream stream, bool waits);

  TraceState* state_;
  Sum sum_;
};

}  // namespace cufault::shim::tracing
