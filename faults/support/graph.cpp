#include "graph.hpp"

#include "fill.hpp"

namespace cufault::faults {

Capture::Capture(cudaStream_t stream, cudaStreamCaptureMode mode) : stream_(stream) {
  check(cudaStreamBeginCapture(stream, mode), "cudaStreamBeginCapture");
}

Capture::~Capture() {
  auto status = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(stream_, &status) == cudaSuccess &&
      status != cudaStreamCaptureStatusNone) {
    cudaGraph_t graph = nullptr;
    cudaStreamEndCapture(stream_, &graph);
    const Graph abandoned(graph);
  }
}

Graph Capture::end() { return end_capture(stream_); }

Graph end_capture(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  return Graph(graph);
}

GraphExec instantiate(const Graph& graph) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph.get(), 0), "cudaGraphInstantiate");
  return GraphExec(executable);
}

Graph graph_of_fill(Trial& trial, Buffer<int>& values) {
  Capture capture(trial.stream());
  queue_fill(trial.stream(), values);
  return capture.end();
}

void replay(Trial& trial, const GraphExec& graph, const std::string& step) {
  trial.launch(step, [&] { return cudaGraphLaunch(graph.get(), trial.stream()); });
}

void replay_and_verify(Trial& trial, const Graph& graph, const Buffer<int>& values) {
  const GraphExec executable = instantiate(graph);
  replay(trial, executable);
  sync_and_verify_filled(trial, values);
}

void end_and_replay(Trial& trial, Capture& capture, const Buffer<int>& values) {
  Graph graph;
  trial.call("cudaStreamEndCapture", [&] { graph = capture.end(); });
  replay_and_verify(trial, graph, values);
}

}  // namespace cufault::faults
