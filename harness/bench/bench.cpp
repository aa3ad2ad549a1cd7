#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/bench.hpp>

#include "sampler.hpp"
#include "timer.hpp"

namespace cufault {
namespace {

/// Adds the variant's name to whatever `action` throws.
template <class Action>
auto in_variant(const std::string& name, Action action) {
  try {
    return action();
  } catch (const std::exception& error) {
    throw std::runtime_error(concat("variant '", name, "': ", error.what()));
  }
}

void wait_for_device() {
  check(cudaGetLastError(), "a launch");
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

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

/// Captures `launch` in a graph to see which kernels it queues on `stream`. Gives nothing if it
/// cannot be captured or has no kernel of this program's, and throws if it queues nothing there.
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

}  // namespace

void Bench::add(const std::string& name, std::function<void()> launch) {
  add(name, Variant{.launch = std::move(launch)});
}

void Bench::add(const std::string& name, Variant variant) {
  if (!variants_.emplace(name, std::move(variant)).second) {
    throw std::logic_error(concat("the variant '", name, "' is added twice"));
  }
}

void Bench::measure(const Work& work) {
  if (!work.reset || !work.is_right || measurement_) {
    throw std::logic_error("call measure() once, with both .reset and .is_right");
  }
  for (const std::string& name : wanted_) {
    if (!in_variant(name, [&] { return gives_right_output(name, work); })) {
      measurement_ = {BenchStatus::wrong_result, concat("the output of '", name, "' is wrong")};
      return;
    }
  }

  Measurement measured{.bytes = work.bytes};
  detail::Timer timer(stream());
  std::vector<detail::Timed> timed;
  for (const std::string& name : wanted_) {
    const Variant& variant = variant_named(name);
    const auto resources = in_variant(name, [&] {
      const bool waits =
          info_.modes == std::vector{Mode::host} || !timer.fit_delay_to(variant.launch);
      return waits || !variant.capturable ? std::nullopt : find_resources(variant.launch, stream());
    });
    for (const Mode mode : info_.modes) {
      measured.series.push_back({.variant = name, .mode = mode, .resources = resources});
      timed.push_back({[&timer, &variant, mode] { return timer.seconds(variant.launch, mode); }});
      if (mode == Mode::host) {
        timed.back().calls = 1;
      }
    }
  }
  auto series = measured.series.begin();
  for (auto& samples : detail::take_samples(timed, samples_)) {
    (series++)->nanoseconds = std::move(samples);
  }
  wait_for_device();
  measurement_ = std::move(measured);
}

const Variant& Bench::variant_named(const std::string& name) const {
  const auto found = variants_.find(name == control_variant ? info_.variants.at(0) : name);
  if (found == variants_.end()) {
    throw std::logic_error("the benchmark lists it, but its body does not add it");
  }
  return found->second;
}

bool Bench::gives_right_output(const std::string& name, const Work& work) const {
  const Variant& variant = variant_named(name);
  work.reset();
  wait_for_device();
  variant.launch();
  wait_for_device();
  return variant.is_right ? variant.is_right() : work.is_right();
}

}  // namespace cufault
