#pragma once

#include <cufault/model/gpu.hpp>

namespace cufault::detail {

/// Describes device 0, without making a context on it.
GpuFacts describe_gpu();

/// Describes device 0, and runs the test kernel on it.
GpuFacts check_gpu();

}  // namespace cufault::detail
