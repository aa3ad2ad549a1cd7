#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include <cufault/shim/event.hpp>

// Reading what a copy brings to the host.

namespace cufault::shim {

/// With unified addressing, a copy "to the host" may well name device memory.
bool is_download(const CopyRegion& region);

void for_each_row(const CopyRegion& region, const std::function<void(std::span<std::byte>)>& visit);

/// Calls `read` once the asynchronous download that was just queued has arrived. That may be on the
/// driver's thread, where no CUDA call is allowed, or never, if the stream fails.
void on_arrival(const CopyRegion& region, CUstream stream, std::function<void()> read);

}  // namespace cufault::shim
