#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include <cufault/trace/shim/operation.hpp>

namespace cufault::shim::tracing {

/// What a stream capture recorded.
struct CapturedWork {
  std::vector<std::weak_ptr<Buffer>> buffers;  ///< In the order of their first use.
  std::set<std::weak_ptr<Buffer>, std::owner_less<>> known;
  std::vector<CopyRegion> downloads;

  void add(const BufferPointer& buffer) {
    if (known.insert(buffer).second) {
      buffers.push_back(buffer);
    }
  }
};

/// The work of each captured graph and its executables. It needs BufferTable's lock.
class GraphWork {
 public:
  /// Call after the driver's call, whatever its result.
  void follow(const Event& event, CUresult result);

  /// Of the graph that the stream is being captured into.
  CapturedWork& captured_on(CUstream stream);

  /// Null for a graph that may use any buffer, as one that was built node by node.
  [[nodiscard]] const CapturedWork* of(CUgraphExec executable) const;

  [[nodiscard]] bool has_active_capture() const { return !capturing_.empty(); }

 private:
  std::map<const void*, std::shared_ptr<CapturedWork>> by_handle_;
  std::set<StreamId> capturing_;
  bool has_edited_graph_ = false;
};

}  // namespace cufault::shim::tracing
