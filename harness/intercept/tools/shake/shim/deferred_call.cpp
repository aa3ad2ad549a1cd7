#include "deferred_call.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include <cufault/shim/driver.hpp>

namespace cufault::shim::shaking {
namespace {

DeferredCall defer_launch(const Launch& launch, KernelTable& kernels) {
  const std::vector<Parameter> parameters = kernels.parameters_of(launch.function);
  // Such an attribute ties the launch to an event, which the program may use next.
  const auto has_event = [](const CUlaunchAttribute& attribute) {
    constexpr int launch_completion_event = 12;  // Not declared before CUDA 12.3.
    return attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
           static_cast<int>(attribute.id) == launch_completion_event;
  };
  // A driver before CUDA 12.4 tells no kernel's parameters.
  if ((parameters.empty() && launch.arguments != nullptr) ||
      std::ranges::any_of(launch.attributes, has_event)) {
    return {};
  }
  std::vector attributes(launch.attributes.begin(), launch.attributes.end());
  if (launch.is_cooperative) {
    attributes.emplace_back().id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes.back().value.cooperative = 1;
  }
  std::vector<std::byte> packed = pack_arguments(launch, parameters);
  if (!parameters.empty()) {
    packed.resize(parameters.back().offset + parameters.back().bytes);
  }
  return [launch, parameters, attributes, packed](CUstream stream) mutable {
    std::vector<void*> arguments(parameters.size());
    std::ranges::transform(parameters, arguments.begin(),
                           [&](const Parameter& each) { return &packed[each.offset]; });
    const auto [grid_x, grid_y, grid_z] = launch.grid;
    const auto [block_x, block_y, block_z] = launch.block;
    const CUlaunchConfig config{grid_x,
                                grid_y,
                                grid_z,
                                block_x,
                                block_y,
                                block_z,
                                launch.shared_bytes,
                                stream,
                                attributes.data(),
                                static_cast<unsigned>(attributes.size())};
    return driver().cuLaunchKernelEx(&config, launch.function, arguments.data(), nullptr);
  };
}

DeferredCall defer_memset(const Memset& memset) {
  return [memset](CUstream stream) {
    const CopyRegion& region = memset.region;
    const std::size_t count = region.width / memset.value_bytes;
    const auto call = [&](const auto& linear, const auto& pitched, auto value) {
      return region.row_pitch == 0
                 ? linear(region.to, value, count, stream)
                 : pitched(region.to, region.row_pitch, value, count, region.rows, stream);
    };
    const Driver& real = driver();
    if (memset.value_bytes == 1) {
      return call(real.cuMemsetD8Async, real.cuMemsetD2D8Async,
                  static_cast<std::uint8_t>(memset.value));
    }
    return memset.value_bytes == 2
               ? call(real.cuMemsetD16Async, real.cuMemsetD2D16Async,
                      static_cast<std::uint16_t>(memset.value))
               : call(real.cuMemsetD32Async, real.cuMemsetD2D32Async, memset.value);
  };
}

DeferredCall defer_copy(const Copy& copy) {
  constexpr std::size_t max_staged_bytes = 64U << 20U;
  const CopyRegion region = copy.regions.front();
  const bool is_on_device = is_device_memory(region.to) && is_device_memory(region.from);
  if (copy.regions.size() > 1 || region.from == 0 || !device_address_of(region.to) ||
      (!copy.is_async && !is_on_device)) {
    return {};
  }
  if (!device_address_of(region.from)) {  // Pageable memory, which the program may now change.
    if (!copy.is_linear || region.width > max_staged_bytes) {
      return {};
    }
    return [region, staged = std::vector(on_host(region.from),
                                         on_host(region.from) + region.width)](CUstream stream) {
      return driver().cuMemcpyAsync(region.to, reinterpret_cast<CUdeviceptr>(staged.data()),
                                    staged.size(), stream);
    };
  }
  if (copy.shape_2d != nullptr) {
    return
        [shape = *copy.shape_2d](CUstream on) { return driver().cuMemcpy2DAsync_v2(&shape, on); };
  }
  if (copy.shape_3d != nullptr) {
    return
        [shape = *copy.shape_3d](CUstream on) { return driver().cuMemcpy3DAsync_v2(&shape, on); };
  }
  if (!copy.is_linear) {
    return {};
  }
  return [region](CUstream stream) {
    return driver().cuMemcpyAsync(region.to, region.from, region.width, stream);
  };
}

}  // namespace

DeferredCall defer(const Event& work, KernelTable& kernels) {
  if (const auto* const launch = work.as<Launch>()) {
    return defer_launch(*launch, kernels);
  }
  if (const auto* const graph = work.as<GraphLaunch>()) {
    return
        [executable = graph->graph](CUstream on) { return driver().cuGraphLaunch(executable, on); };
  }
  if (const auto* const memset = work.as<Memset>()) {
    // cudaMemset returns at once too, unless the memory is the host's.
    return memset->is_async || is_device_memory(memset->region.to) ? defer_memset(*memset)
                                                                   : DeferredCall();
  }
  if (const auto* const copy = work.as<Copy>()) {
    return defer_copy(*copy);
  }
  return [](CUstream /*stream*/) { return CUDA_SUCCESS; };  // The tracer's own operation.
}

}  // namespace cufault::shim::shaking
