#pragma once

#include <optional>

#include <cufault/model/benchmark.hpp>

#include "timer.hpp"

namespace cufault {

/// Captures `launch` in a graph to see which kernels it queues on `stream`. Gives nothing if it
/// cannot be captured or has no kernel of this program's, and throws if it queues nothing there.
std::optional<Resources> find_resources(const detail::Launch& launch, cudaStream_t stream);

}  // namespace cufault
