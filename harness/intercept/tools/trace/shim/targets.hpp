#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <cufault/trace/shim/trace_state.hpp>

// Which buffers an operation may change.

namespace cufault::shim::tracing {

OperationKind kind_of(const Event& work);

/// What a launch, a copy or a memset names. A graph's launch names nothing.
struct Operands {
  struct Address {
    CUdeviceptr value = 0;
    bool may_be_written = true;
    std::uint16_t offset = 0;
    std::uint8_t parameter = TraceEntry::no_parameter;
  };

  std::vector<Address> addresses{};
  std::vector<CopyRegion> downloads{};
  std::uint32_t scalars = 0;
};

Operands operands_of(const Event& work, KernelTable& kernels);

/// These two need buffers.lock().
void add_targets(Operation& operation, const Operands& operands, const TraceState& state);
void add_graph_targets(Operation& operation, CUgraphExec graph, const TraceState& state);

}  // namespace cufault::shim::tracing
