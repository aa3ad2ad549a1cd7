#include "targets.hpp"

#include <algorithm>
#include <cstring>

#include <cufault/base/scramble.hpp>
#include <cufault/shim/downloads.hpp>

namespace cufault::shim::tracing {
namespace {

/// Of the host or the device. Few other arguments have such a value.
bool looks_like_address(std::uint64_t value) { return value >> 32U != 0 && value >> 57U == 0; }

Operands operands_of(const Launch& launch, KernelTable& kernels) {
  const std::vector<Parameter> parameters = kernels.parameters_of(launch.function);
  const std::vector<std::byte> arguments = pack_arguments(launch, parameters);
  const auto value_at = [&](std::size_t offset, std::size_t bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, &arguments[offset], bytes);
    return value;
  };
  Operands operands;
  operands.addresses.reserve(16);
  constexpr std::size_t width = sizeof(CUdeviceptr);
  for (std::size_t offset = 0; offset + width <= arguments.size(); offset += width) {
    if (const std::uint64_t value = value_at(offset, width); looks_like_address(value)) {
      const auto own = std::ranges::find(parameters, Parameter{offset, width});
      operands.addresses.push_back({value, true, static_cast<std::uint16_t>(offset),
                                    own != parameters.end()
                                        ? static_cast<std::uint8_t>(own - parameters.begin())
                                        : TraceEntry::no_parameter});
    }
  }
  // Only whole words: a smaller parameter may be an empty struct, and a larger one has padding.
  std::uint64_t hash = 0;
  for (const auto [offset, bytes] : parameters) {
    if ((bytes == 4 || bytes == width) && offset + bytes <= arguments.size()) {
      const std::uint64_t value = value_at(offset, bytes);
      hash = scramble(hash, looks_like_address(value) ? 0 : value);
    }
  }
  operands.scalars = static_cast<std::uint32_t>(hash);
  return operands;
}

void add_download(Operation& operation, const CopyRegion& region) {
  operation.downloads.push_back(std::make_shared<Download>(region));
}

void add_target(Operation& operation, Target target) {
  Buffer& buffer = *target.buffer;
  if (buffer.overwriter != nullptr && buffer.overwriter != operation.site &&
      ++buffer.early_uses <= Buffer::max_early_uses) {
    target.is_summed = false;
  } else {
    buffer.overwriter = nullptr;
  }
  target.is_summed = target.is_summed && buffer.is_summed &&
                     (buffer.context == operation.position.stream.context || buffer.is_on_host());
  if (buffer.is_mapped) {
    operation.targets.push_back(std::move(target));
  }
}

}  // namespace

OperationKind kind_of(const Event& work) {
  if (const auto* const copy = work.as<Copy>()) {
    if (std::ranges::any_of(copy->regions, is_download)) {
      return OperationKind::download;
    }
    const CUdeviceptr from = copy->regions.front().from;
    return from == 0 || is_device_memory(from) ? OperationKind::copy : OperationKind::upload;
  }
  if (work.as<Memset>() != nullptr) {
    return OperationKind::memset;
  }
  return work.as<Launch>() != nullptr ? OperationKind::launch : OperationKind::graph;
}

Operands operands_of(const Event& work, KernelTable& kernels) {
  if (const auto* const launch = work.as<Launch>()) {
    return operands_of(*launch, kernels);
  }
  Operands operands;
  if (const auto* const memset = work.as<Memset>()) {
    operands.addresses.push_back({memset->region.to});
    operands.scalars = memset->value;
  } else if (const auto* const copy = work.as<Copy>()) {
    for (const CopyRegion& region : copy->regions) {
      const bool is_to_host = is_download(region);
      operands.addresses.push_back({region.to, !is_to_host});
      operands.addresses.push_back({region.from, false});
      if (is_to_host) {
        operands.downloads.push_back(region);
      }
    }
  }
  return operands;
}

void add_targets(Operation& operation, const Operands& operands, const TraceState& state) {
  operation.scalars = operands.scalars;
  operation.targets.reserve(std::min<std::size_t>(operands.addresses.size(), 8));
  for (const auto [address, may_be_written, offset, parameter] : operands.addresses) {
    BufferPointer buffer = state.buffers.find(address);
    if (buffer && std::ranges::count(operation.targets, buffer, &Target::buffer) == 0) {
      add_target(operation, {std::move(buffer), may_be_written, offset, parameter});
    }
  }
  for (const CopyRegion& region : operands.downloads) {
    add_download(operation, region);
  }
}

void add_graph_targets(Operation& operation, CUgraphExec graph, const TraceState& state) {
  const CapturedWork* const work = state.graphs.of(graph);
  std::vector<BufferPointer> buffers;
  if (work == nullptr) {
    buffers = state.buffers.all(operation.position.stream.context);
    std::ranges::sort(buffers, {}, &Buffer::id);
  } else {
    for (const std::weak_ptr<Buffer>& each : work->buffers) {
      if (BufferPointer buffer = each.lock(); buffer && !buffer->is_freed) {
        buffer->is_mapped = true;
        buffers.push_back(std::move(buffer));
      }
    }
    for (const CopyRegion& region : work->downloads) {
      add_download(operation, region);
    }
  }
  for (BufferPointer& buffer : buffers) {
    const auto index = static_cast<std::uint16_t>(operation.targets.size());
    add_target(operation, {std::move(buffer), true, index});
  }
}

}  // namespace cufault::shim::tracing
