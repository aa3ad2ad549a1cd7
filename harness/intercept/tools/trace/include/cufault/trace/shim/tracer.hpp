#pragma once

#include <atomic>
#include <mutex>

#include <cufault/shim/tool.hpp>
#include <cufault/trace/shim/filling_allocator.hpp>
#include <cufault/trace/shim/trace_state.hpp>
#include <cufault/trace/shim/unseen_writes.hpp>

namespace cufault::shim::tracing {

/// Follows each of the program's operations with checksums of its buffers, on the same stream.
class Tracer : public Tool {
 public:
  /// The schedule is not used until the first call, and must outlive this object.
  Tracer(TracerOptions options, Session& session, Schedule& schedule);

  [[nodiscard]] EventMask wants() const override { return all_events; }
  Allocator& wrap(Allocator& upstream) override;
  CUresult intercept(const Event& event, const Run& next) override;
  void before_exit() override;

  TraceState& state() { return state_; }

 private:
  void set_up();
  CUresult run(const Event& event, const Run& next);
  CUresult run_work(const Event& event, const Run& next);
  CUresult capture(const Event& event, const Run& next);
  CUresult execute(const OperationPointer& operation, bool is_blocking, CUstream stream,
                   const Run& call);
  void wait_for_fills(const Operation& operation, CUstream stream);
  void read_downloads(const OperationPointer& operation, bool have_arrived, CUstream stream) const;
  CUresult wait_for(CUcontext context);
  void finish_context(CUcontext context);
  void note_error(CUresult result);

  TraceState state_;
  FillingAllocator allocator_;
  UnseenWrites unseen_writes_;
  std::mutex set_up_mutex_;
  std::atomic<CUcontext> last_set_up_{nullptr};
  std::atomic<bool> has_given_up_{false};
};

}  // namespace cufault::shim::tracing
