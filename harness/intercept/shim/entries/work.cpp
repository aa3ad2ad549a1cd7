// Launching and waiting, and the calls around them that fail after a sticky error.

#include "entry.hpp"

// As CUFAULT_STREAM_ENTRY. The driver leaves the processor's caches cold, so the general way costs
// a launch some percent: one on which no rule fires goes straight on.
// NOLINTBEGIN(bugprone-macro-parentheses): the parameters bring their own.
#define CUFAULT_DEFINE_LAUNCH(name, default_stream, parameters, arguments, kernel, stream)     \
  extern "C" CUresult name parameters {                                                        \
    static constinit const DriverFunction<decltype(name)> real(#name);                         \
    const std::size_t settled = Session::settle_launch(kernel);                                \
    return settled == Injector::all_settled ? real arguments                                   \
                                            : launch({#name, default_stream}, kernel, stream,  \
                                                     settled, [=] { return real arguments; }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define CUFAULT_LAUNCH_ENTRY(name, ...)                      \
  CUFAULT_DEFINE_LAUNCH(name, CU_STREAM_LEGACY, __VA_ARGS__) \
  CUFAULT_DEFINE_LAUNCH(name##_ptsz, CU_STREAM_PER_THREAD, __VA_ARGS__)

namespace cufault::shim {
namespace {

template <class Forward>
[[gnu::cold, gnu::noinline]] CUresult launch(Entry entry, CUfunction kernel, CUstream stream,
                                             std::size_t settled, Forward forward) {
  return intercept({.kind = CallKind::launch,
                    .entry = entry,
                    .stream = stream,
                    .kernel = kernel,
                    .rules_settled = settled},
                   std::cref(forward));
}

CUresult wait(const Entry& entry, Wait what, CUstream stream, const Run& run) {
  return intercept({.kind = CallKind::sync, .entry = entry, .stream = stream, .waits_for = what},
                   run);
}

}  // namespace

CUFAULT_LAUNCH_ENTRY(cuLaunchKernel,
                     (CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      CUstream stream, void** arguments, void** extra),
                     (kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                      stream, arguments, extra),
                     kernel, stream)
CUFAULT_LAUNCH_ENTRY(cuLaunchCooperativeKernel,
                     (CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      CUstream stream, void** arguments),
                     (kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                      stream, arguments),
                     kernel, stream)
CUFAULT_LAUNCH_ENTRY(cuLaunchKernelEx,
                     (const CUlaunchConfig* config, CUfunction kernel, void** arguments,
                      void** extra),
                     (config, kernel, arguments, extra), kernel,
                     config != nullptr ? config->hStream : nullptr)
CUFAULT_LAUNCH_ENTRY(cuGraphLaunch, (CUgraphExec graph, CUstream stream), (graph, stream), nullptr,
                     stream)

CUFAULT_ENTRY(cuCtxSynchronize, (), (), wait(entry, Wait::context, nullptr, run))
CUFAULT_ENTRY(cuCtxSynchronize_v2, (CUcontext context), (context),
              wait(entry,
                   context == nullptr || context == current_context() ? Wait::context
                                                                      : Wait::nothing,
                   nullptr, run))
CUFAULT_STREAM_ENTRY(cuStreamSynchronize, _ptsz, (CUstream stream), (stream),
                     wait(entry, Wait::stream, stream, run))
CUFAULT_STREAM_ENTRY(cuStreamQuery, _ptsz, (CUstream stream), (stream),
                     wait(entry, Wait::stream, stream, run))
CUFAULT_ENTRY(cuEventSynchronize, (CUevent event), (event),
              wait(entry, Wait::nothing, nullptr, run))
CUFAULT_ENTRY(cuEventQuery, (CUevent event), (event), wait(entry, Wait::nothing, nullptr, run))

#undef cuEventElapsedTime
CUFAULT_ENTRY(cuEventCreate, (CUevent * event, unsigned flags), (event, flags), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuEventRecord, _ptsz, (CUevent event, CUstream stream), (event, stream),
                     guard(entry, run))
CUFAULT_STREAM_ENTRY(cuEventRecordWithFlags, _ptsz,
                     (CUevent event, CUstream stream, unsigned flags), (event, stream, flags),
                     guard(entry, run))
CUFAULT_ENTRY(cuEventElapsedTime, (float* milliseconds, CUevent start, CUevent end),
              (milliseconds, start, end), guard(entry, run))
CUFAULT_ENTRY(cuEventElapsedTime_v2, (float* milliseconds, CUevent start, CUevent end),
              (milliseconds, start, end), guard(entry, run))
CUFAULT_ENTRY(cuEventDestroy_v2, (CUevent event), (event), guard(entry, run))
CUFAULT_ENTRY(cuStreamCreate, (CUstream * stream, unsigned flags), (stream, flags),
              guard(entry, run))
CUFAULT_ENTRY(cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority),
              (stream, flags, priority), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuStreamWaitEvent, _ptsz, (CUstream stream, CUevent event, unsigned flags),
                     (stream, event, flags), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuStreamBeginCapture_v2, _ptsz, (CUstream stream, CUstreamCaptureMode mode),
                     (stream, mode), guard(entry, run))
CUFAULT_ENTRY(cuStreamDestroy_v2, (CUstream stream), (stream), guard(entry, run))
CUFAULT_STREAM_ENTRY(cuLaunchHostFunc, _ptsz, (CUstream stream, CUhostFn function, void* data),
                     (stream, function, data), guard(entry, run))
CUFAULT_ENTRY(cuGraphInstantiateWithFlags,
              (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
              (executable, graph, flags), guard(entry, run))

}  // namespace cufault::shim
