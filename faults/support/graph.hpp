#pragma once

#include <memory>

#include <cufault/suite.hpp>

namespace cufault::faults {

struct DestroyGraph {
  void operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
  void operator()(cudaGraphExec_t graph) const { cudaGraphExecDestroy(graph); }
};

using Graph = std::unique_ptr<CUgraph_st, DestroyGraph>;
using GraphExec = std::unique_ptr<CUgraphExec_st, DestroyGraph>;

/// A stream's capture. If a case ends half-way, it is abandoned.
class Capture {
 public:
  explicit Capture(cudaStream_t stream, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal);
  Capture(const Capture&) = delete;
  Capture(Capture&&) = delete;
  Capture& operator=(const Capture&) = delete;
  Capture& operator=(Capture&&) = delete;
  ~Capture();

  /// Throws Error.
  Graph end();

 private:
  cudaStream_t stream_;
};

/// Ends the capture that `stream` is in. Throws Error.
Graph end_capture(cudaStream_t stream);

GraphExec instantiate(const Graph& graph);

/// A graph of one fill().
Graph graph_of_fill(Trial& trial, Buffer<int>& values);

/// A step that launches the graph on the trial's stream.
void replay(Trial& trial, const GraphExec& graph, const std::string& step = "replay");

/// The last steps of a case whose graph should fill `values`.
void replay_and_verify(Trial& trial, const Graph& graph, const Buffer<int>& values);

/// The same, after a step that ends the capture.
void end_and_replay(Trial& trial, Capture& capture, const Buffer<int>& values);

}  // namespace cufault::faults
