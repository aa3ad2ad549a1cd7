// What cannot be done with a finished graph.

#include <filesystem>
#include <tuple>

#include <cufault/system/scratch_folder.hpp>

#include "../support/driver.hpp"
#include "../support/fill.cuh"
#include "../support/graph.hpp"
#include "../support/needs.hpp"

namespace cufault::faults {
namespace {

/// Fills `values` by way of memory that the graph allocates.
Graph graph_with_workspace(Trial& trial, Buffer<int>& values, bool frees) {
  Capture capture(trial.stream());
  int* workspace = nullptr;
  check(cudaMallocAsync(&workspace, values.bytes(), trial.stream()), "cudaMallocAsync");
  queue_fill(trial.stream(), workspace, values.size());
  queue_copy(trial.stream(), values, workspace);
  if (frees) {
    check(cudaFreeAsync(workspace, trial.stream()), "cudaFreeAsync");
  }
  return capture.end();
}

}  // namespace

CUFAULT_CASE(update_with_another_shape, {
    .name = "graphs/update_with_another_shape",
    .mistake = "An executable graph is updated from a capture that took another branch, and has "
               "one more kernel.",
    .remedy = "Instantiate the graph again when the update is refused.",
    .expected = failed_call(cudaErrorGraphExecUpdateFailure),
}) {
  Buffer<int> old_values = zeros(trial);
  Buffer<int> values = zeros(trial);
  GraphExec executable = instantiate(graph_of_fill(trial, old_values));
  Capture capture(trial.stream());
  queue_fill(trial.stream(), old_values);
  queue_copy(trial.stream(), values, old_values.data());
  const Graph graph = capture.end();
  trial.call("cudaGraphExecUpdate", [&] {
    cudaGraphExecUpdateResultInfo why{};
    const cudaError_t updated = cudaGraphExecUpdate(executable.get(), graph.get(), &why);
    if (trial.faulty() || updated != cudaErrorGraphExecUpdateFailure) {
      return updated;
    }
    std::ignore = cudaGetLastError();
    executable = instantiate(graph);
    return cudaSuccess;
  });
  replay(trial, executable);
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(replay_before_allocation_is_freed, {
    .name = "graphs/replay_before_allocation_is_freed",
    .mistake = "A graph allocates and never frees, so its second launch finds the memory still "
               "taken.",
    .remedy = "Free inside the graph, or instantiate with "
              "cudaGraphInstantiateFlagAutoFreeOnLaunch.",
    .expected = seen_on_h100(refused_launch(cudaErrorInvalidValue, "second replay")),
    .needs = pools(),
}) {
  Buffer<int> values = zeros(trial);
  const Graph graph = graph_with_workspace(trial, values, !trial.faulty());
  const GraphExec executable = instantiate(graph);
  replay(trial, executable, "first replay");
  replay(trial, executable, "second replay");
  sync_and_verify_filled(trial, values);
}

CUFAULT_CASE(clone_of_graph_that_allocates, {
    .name = "graphs/clone_of_graph_that_allocates",
    .mistake = "A graph that has captured cudaMallocAsync is cloned for a second worker.",
    .remedy = "Allocate outside the graph, or capture it once for each worker.",
    .expected = seen_on_h100(failed_call(cudaErrorNotSupported)),
    .needs = pools(),
}) {
  Buffer<int> values = zeros(trial);
  const Graph graph =
      trial.faulty() ? graph_with_workspace(trial, values, true) : graph_of_fill(trial, values);
  cudaGraph_t clone = nullptr;
  trial.call("cudaGraphClone", [&] { return cudaGraphClone(&clone, graph.get()); });
  replay_and_verify(trial, Graph(clone), values);
}

CUFAULT_CASE(drawing_into_missing_folder, {
    .name = "graphs/drawing_into_missing_folder",
    .mistake = "cudaGraphDebugDotPrint is given a path in a folder that does not exist.",
    .remedy = "Make the folder first.",
    .expected = failed_call(cudaErrorOperatingSystem),
}) {
  Buffer<int> values = zeros(trial);
  const Graph graph = graph_of_fill(trial, values);
  const ScratchFolder folder;
  const std::filesystem::path file = folder.path() / "debug" / "graph.dot";
  if (!trial.faulty()) {
    create_directory(file.parent_path());
  }
  trial.call("cudaGraphDebugDotPrint",
             [&] { return cudaGraphDebugDotPrint(graph.get(), file.c_str(), 0); });
  trial.verify("the drawing is written", file_size(file) > 0);
}

#if CUDA_VERSION >= 12030
CUFAULT_CASE(edges_read_without_their_data, {
    .name = "graphs/edges_read_without_their_data",
    .mistake = "A tool asks for a graph's edges without their data, and one edge is a programmatic "
               "dependency.",
    .remedy = "Pass an array for the edges' data too.",
    .expected = failed_call(cudaErrorLossyQuery),
    .needs = {.capability = 90},
}) {
  Buffer<int> first = zeros(trial, block_threads);
  Buffer<int> second = zeros(trial, block_threads);
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{1, block_threads, 0, trial.stream(), &overlap, 1};
  Capture capture(trial.stream());
  queue_fill(trial.stream(), first);
  check(cudaLaunchKernelEx(&config, fill, second.data(), second.size()), "cudaLaunchKernelEx");
  const Graph graph = capture.end();

  CUgraphNode from = nullptr;
  CUgraphNode to = nullptr;
  CUgraphEdgeData data{};
  std::size_t edges = 1;
  trial.call("cuGraphGetEdges", [&] {
    return CUFAULT_DRIVER(cuGraphGetEdges_v2)(graph.get(), &from, &to,
                                              trial.faulty() ? nullptr : &data, &edges);
  });
  trial.verify("the edge is programmatic", data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC);
}
#endif

}  // namespace cufault::faults
