#pragma once

#include <cstddef>
#include <functional>

namespace cufault {

/// Calls `work` for each index below `count`, in order, on up to `threads` threads. A thread whose
/// call throws takes no more indices. The exception is rethrown once all threads have ended.
void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& work);

}  // namespace cufault
