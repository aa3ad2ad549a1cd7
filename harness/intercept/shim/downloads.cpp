#include <memory>
#include <tuple>
#include <utility>

#include <cufault/shim/downloads.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {

bool is_download(const CopyRegion& region) {
  return region.to != 0 && region.stated_destination != Destination::device &&
         !is_device_memory(region.to);
}

void for_each_row(const CopyRegion& region,
                  const std::function<void(std::span<std::byte>)>& visit) {
  for (std::size_t slice = 0; slice < region.slices; ++slice) {
    for (std::size_t row = 0; row < region.rows; ++row) {
      visit({on_host(region.to + (slice * region.slice_pitch) + (row * region.row_pitch)),
             region.width});
    }
  }
}

void on_arrival(const CopyRegion& region, CUstream stream, std::function<void()> read) {
  using Read = std::function<void()>;
  const ScopedContext unaffected_by_captures;
  auto queued = std::make_unique<Read>(std::move(read));
  const CUhostFn finish = [](void* given) {
    (*std::unique_ptr<Read>(static_cast<Read*>(given)))();
  };
  // The program may free pageable memory as soon as the call returns, so that is read now. To wait
  // for a pinned copy could deadlock a stream that is itself waiting for this thread.
  if (device_address_of(region.to) &&
      driver().cuLaunchHostFunc(stream, finish, queued.get()) == CUDA_SUCCESS) {
    std::ignore = queued.release();
  } else if (driver().cuStreamSynchronize(stream) == CUDA_SUCCESS) {
    (*queued)();
  }
}

}  // namespace cufault::shim
