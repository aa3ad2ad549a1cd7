#pragma once

#include <cufault/inject/rule.hpp>
#include <cufault/shim/device_code.hpp>
#include <cufault/shim/event.hpp>

// Launches the kernels that inject device faults and corrupt data.

namespace cufault::shim {

/// Queues a kernel that fails an assert or goes through null. Under CUDA_LAUNCH_BLOCKING, the
/// result is that fault's.
CUresult queue_fault(DeviceCode& code, Effect effect, CUstream stream);

/// Corrupts the destination of a linear copy that has just been made or queued.
CUresult corrupt_copy(DeviceCode& code, const Copy& copy, const Damage& damage, CUstream stream);

}  // namespace cufault::shim
