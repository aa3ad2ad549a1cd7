#include "resources.hpp"

#include <algorithm>
#include <cstddef>
#include <exception>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

namespace cufault {
namespace {

struct DestroyGraph {
  void operator()(cudaGraph_t graph) const noexcept { cudaGraphDestroy(graph); }
};

using Graph = std::unique_ptr<CUgraph_st, DestroyGraph>;

/// Null if the launch does something that a capture forbids.
Graph capture(const detail::Launch& launch, cudaStream_t stream) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
  bool refused = false;
  try {
    launch();
  } catch (const std::exception&) {
    refused = true;
  }
  cudaGraph_t captured = nullptr;
  cudaStreamEndCapture(stream, &captured);
  cudaGetLastError();
  Graph graph(captured);
  return refused ? nullptr : std::move(graph);
}

void add_kernel(Resources& worst, cudaGraphNode_t node) {
  cudaKernelNodeParams kernel{};
  check(cudaGraphKernelNodeGetParams(node, &kernel));
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel.func));
  const auto threads = static_cast<int>(kernel.blockDim.x * kernel.blockDim.y * kernel.blockDim.z);
  int blocks = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.func, threads,
                                                      kernel.sharedMemBytes));
  ++worst.kernels;
  worst.registers = std::max(worst.registers, attributes.numRegs);
  worst.local_bytes = std::max(worst.local_bytes, static_cast<int>(attributes.localSizeBytes));
  worst.occupancy_percent =
      std::min(worst.occupancy_percent,
               100 * blocks * threads / device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor));
}

}  // namespace

std::optional<Resources> find_resources(const detail::Launch& launch, cudaStream_t stream) {
  const Graph graph = capture(launch, stream);
  if (!graph) {
    return std::nullopt;
  }
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph.get(), nullptr, &count), "cudaGraphGetNodes");
  if (count == 0) {
    throw std::logic_error("it queues nothing on bench.stream(), so there is nothing to time");
  }
  std::vector<cudaGraphNode_t> nodes(count);
  check(cudaGraphGetNodes(graph.get(), nodes.data(), &count), "cudaGraphGetNodes");
  Resources worst;
  try {
    for (cudaGraphNode_t node : nodes) {
      auto type = cudaGraphNodeTypeEmpty;
      check(cudaGraphNodeGetType(node, &type));
      if (type == cudaGraphNodeTypeKernel) {
        add_kernel(worst, node);
      }
    }
  } catch (const Error&) {
    cudaGetLastError();  // A library's kernel, which this program's runtime does not know.
    return std::nullopt;
  }
  return worst.kernels > 0 ? std::optional(worst) : std::nullopt;
}

}  // namespace cufault
