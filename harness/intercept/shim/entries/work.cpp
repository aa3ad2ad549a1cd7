// Launching, waiting, and ordering streams with events.

#include "entry.hpp"

// As CUFAULT_STREAM_ENTRY, with a fast path: a launch that no tool needs goes straight on.
// NOLINTBEGIN(bugprone-macro-parentheses): the parameters bring their own.
#define CUFAULT_DEFINE_LAUNCH(name, default_stream, parameters, arguments, function, stream, ...) \
  extern "C" CUresult name parameters {                                                           \
    static constinit const DriverFunction<decltype(name)> real(#name);                            \
    return Session::pass_launch(function)                                                         \
               ? real arguments                                                                   \
               : dispatch_launch({#name, default_stream}, __VA_ARGS__, stream,                    \
                                 [=] { return real arguments; });                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define CUFAULT_LAUNCH_ENTRY(name, ...)                      \
  CUFAULT_DEFINE_LAUNCH(name, CU_STREAM_LEGACY, __VA_ARGS__) \
  CUFAULT_DEFINE_LAUNCH(name##_ptsz, CU_STREAM_PER_THREAD, __VA_ARGS__)

namespace cufault::shim {
namespace {

template <class Details, class Forward>
[[gnu::cold, gnu::noinline]] CUresult dispatch_launch(Entry entry, Details details, CUstream stream,
                                                      Forward forward) {
  return dispatch(entry, details, stream, std::cref(forward));
}

Launch configured_launch(const CUlaunchConfig* config, CUfunction function, void** arguments,
                         void** extra) {
  const CUlaunchConfig given = config != nullptr ? *config : CUlaunchConfig{};
  return {.function = function,
          .grid = {given.gridDimX, given.gridDimY, given.gridDimZ},
          .block = {given.blockDimX, given.blockDimY, given.blockDimZ},
          .shared_bytes = given.sharedMemBytes,
          .arguments = arguments,
          .extra = extra,
          .attributes = {given.attrs, given.attrs != nullptr ? given.numAttrs : 0}};
}

}  // namespace

CUFAULT_LAUNCH_ENTRY(cuLaunchKernel,
                     (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      CUstream stream, void** arguments, void** extra),
                     (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                      stream, arguments, extra),
                     function, stream,
                     Launch{function,
                            {grid_x, grid_y, grid_z},
                            {block_x, block_y, block_z},
                            shared_bytes,
                            arguments,
                            extra})
CUFAULT_LAUNCH_ENTRY(cuLaunchCooperativeKernel,
                     (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      CUstream stream, void** arguments),
                     (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                      stream, arguments),
                     function, stream,
                     Launch{function,
                            {grid_x, grid_y, grid_z},
                            {block_x, block_y, block_z},
                            shared_bytes,
                            arguments,
                            nullptr,
                            {},
                            true})
CUFAULT_LAUNCH_ENTRY(cuLaunchKernelEx,
                     (const CUlaunchConfig* config, CUfunction function, void** arguments,
                      void** extra),
                     (config, function, arguments, extra), function,
                     config != nullptr ? config->hStream : nullptr,
                     configured_launch(config, function, arguments, extra))
CUFAULT_LAUNCH_ENTRY(cuGraphLaunch, (CUgraphExec graph, CUstream stream), (graph, stream), nullptr,
                     stream, GraphLaunch{graph})

CUFAULT_ENTRY(cuCtxSynchronize, (), (), dispatch(entry, Sync{}, run))
CUFAULT_ENTRY(cuCtxSynchronize_v2, (CUcontext context), (context),
              dispatch(entry, Sync{.context = context}, run))
CUFAULT_STREAM_ENTRY(cuStreamSynchronize, _ptsz, (CUstream stream), (stream),
                     dispatch(entry, Sync{.scope = Sync::Scope::stream}, stream, run))
CUFAULT_STREAM_ENTRY(cuStreamQuery, _ptsz, (CUstream stream), (stream),
                     dispatch(entry, Sync{.scope = Sync::Scope::stream}, stream, run))
CUFAULT_ENTRY(cuEventSynchronize, (CUevent event), (event),
              dispatch(entry, Sync{.scope = Sync::Scope::event, .event = event}, run))
CUFAULT_ENTRY(cuEventQuery, (CUevent event), (event),
              dispatch(entry, Sync{.scope = Sync::Scope::event, .event = event}, run))

CUFAULT_STREAM_ENTRY(cuEventRecord, _ptsz, (CUevent event, CUstream stream), (event, stream),
                     dispatch(entry, EventRecord{event}, stream, run))
CUFAULT_STREAM_ENTRY(cuEventRecordWithFlags, _ptsz,
                     (CUevent event, CUstream stream, unsigned flags), (event, stream, flags),
                     dispatch(entry, EventRecord{event}, stream, run))
CUFAULT_ENTRY(cuEventDestroy_v2, (CUevent event), (event),
              dispatch(entry, EventDestroy{event}, run))
CUFAULT_STREAM_ENTRY(cuStreamWaitEvent, _ptsz, (CUstream stream, CUevent event, unsigned flags),
                     (stream, event, flags), dispatch(entry, StreamWait{event}, stream, run))
CUFAULT_ENTRY(cuStreamDestroy_v2, (CUstream stream), (stream),
              dispatch(entry, StreamDestroy{}, stream, run))

}  // namespace cufault::shim
