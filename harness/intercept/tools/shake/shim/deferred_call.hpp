#pragma once

#include <functional>

#include <cufault/shim/event.hpp>
#include <cufault/shim/kernel_table.hpp>

namespace cufault::shim::shaking {

/// Makes a call of the program's on a stream, from copies of its arguments.
using DeferredCall = std::function<CUresult(CUstream)>;

/// Empty for a call that the host waits for, or whose arguments cannot be copied.
DeferredCall defer(const Event& work, KernelTable& kernels);

}  // namespace cufault::shim::shaking
