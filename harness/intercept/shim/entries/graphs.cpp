// Capturing, instantiating and destroying graphs.

#include "entry.hpp"

namespace cufault::shim {

CUFAULT_STREAM_ENTRY(cuStreamBeginCapture_v2, _ptsz, (CUstream stream, CUstreamCaptureMode mode),
                     (stream, mode), dispatch(entry, CaptureBegin{}, stream, run))
#if CUDA_VERSION >= 12030
CUFAULT_STREAM_ENTRY(cuStreamBeginCaptureToGraph, _ptsz,
                     (CUstream stream, CUgraph graph, const CUgraphNode* nodes,
                      const CUgraphEdgeData* edges, std::size_t count, CUstreamCaptureMode mode),
                     (stream, graph, nodes, edges, count, mode),
                     dispatch(entry, CaptureBegin{}, stream, run))
#endif
CUFAULT_STREAM_ENTRY(cuStreamEndCapture, _ptsz, (CUstream stream, CUgraph* graph), (stream, graph),
                     dispatch(entry, CaptureEnd{}, stream, run))

CUFAULT_ENTRY(cuGraphInstantiateWithFlags,
              (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
              (executable, graph, flags), dispatch(entry, GraphInstantiate{executable, graph}, run))
CUFAULT_STREAM_ENTRY(cuGraphInstantiateWithParams, _ptsz,
                     (CUgraphExec * executable, CUgraph graph,
                      CUDA_GRAPH_INSTANTIATE_PARAMS* options),
                     (executable, graph, options),
                     dispatch(entry, GraphInstantiate{executable, graph}, run))
CUFAULT_ENTRY(cuGraphExecUpdate_v2,
              (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* outcome),
              (executable, graph, outcome),
              dispatch(entry, GraphInstantiate{&executable, graph}, run))

CUFAULT_ENTRY(cuGraphDestroy, (CUgraph graph), (graph), dispatch(entry, GraphDestroy{graph}, run))
CUFAULT_ENTRY(cuGraphExecDestroy, (CUgraphExec executable), (executable),
              dispatch(entry, GraphDestroy{executable}, run))

}  // namespace cufault::shim
