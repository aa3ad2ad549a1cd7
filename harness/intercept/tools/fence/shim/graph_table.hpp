#pragma once

#include <map>
#include <memory>
#include <vector>

#include <cufault/shim/kernel_table.hpp>

#include "slot_table.hpp"

namespace cufault::shim {

/// A launch or a memset, as a report describes it.
struct LaunchFacts {
  const Kernel* kernel = nullptr;
  StackId stack = 0;
  std::vector<AllocationFacts> arguments{};
};

/// What a stream capture recorded. It lives for as long as its graph or any executable of it.
struct Capture {
  std::vector<LaunchFacts> launches;
  /// The allocations that the graph itself does not check. Each has the index of the one launch
  /// that was given it, or nothing if several were.
  std::map<CUdeviceptr, std::optional<std::size_t>> unchecked;
  bool may_have_forked = false;  ///< If not, all its work so far is in one order.
  bool is_instantiated = false;
};

using CapturePointer = std::shared_ptr<Capture>;

/// The program's captures and their graphs. Not thread-safe.
class GraphTable {
 public:
  /// Call these four after the driver's call.
  void begin_capture(CUstream stream);
  void end_capture(CUstream stream, bool has_graph);
  void instantiate(CUgraphExec executable, CUgraph graph);
  void destroy(const void* handle);

  void forget(CUcontext ended);

  /// By a graph or an executable. Null for a graph that was built node by node.
  [[nodiscard]] CapturePointer find(const void* handle) const;

  [[nodiscard]] bool has_active_capture() const { return !active_.empty(); }

  /// Keeps the slot as it is for every graph that is being captured.
  void pin_to_active(Slot& slot) const;

  static void pin(Slot& slot, const CapturePointer& capture);

 private:
  std::map<StreamId, CUgraph> active_;
  std::map<const void*, CapturePointer> captures_;
  std::vector<CapturePointer> embedded_;
};

}  // namespace cufault::shim
