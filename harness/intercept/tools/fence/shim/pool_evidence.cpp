#include "pool_evidence.hpp"

#include <cufault/shim/driver.hpp>

namespace cufault::shim {

PoolEvidence::PoolEvidence(AddressRange allocation, CUstream stream)
    : allocation_(allocation),
      // Not at the very end, which is often padding.
      marker_{.start = allocation.end() - (allocation.bytes / 16), .after = 4096},
      is_marked_(fill_redzones(marker_, stream) == CUDA_SUCCESS) {}

void PoolEvidence::note_argument(CUdeviceptr address, std::uint64_t launch) {
  if (allocation_.holds(address)) {
    has_several_in_one_launch_ |= launch == last_launch_ && address != last_address_;
    last_launch_ = launch;
    note_address(address);
  }
}

void PoolEvidence::note_copy(AddressRange copied) {
  if (allocation_.holds(copied.start)) {
    is_copied_to_end_ |= copied.end() > marker_.start;
    note_address(copied.start);
  }
}

bool PoolEvidence::is_pool(std::uint64_t all_bytes, CUstream stream) const {
  constexpr std::size_t huge_bytes = std::size_t{128} << 20U;
  const bool is_huge = allocation_.bytes >= huge_bytes;
  if (last_launch_ == 0 || is_copied_to_end_) {
    return false;
  }
  // A pool that is cleared once has lost its marker.
  if (is_huge && has_several_in_one_launch_ && allocation_.bytes >= all_bytes / 10 * 9) {
    return true;
  }
  // After a fault the marker cannot be read, which does not make it unchanged.
  return (is_huge || has_several_addresses_) && is_marked_ && !check_redzones(marker_, stream) &&
         driver().cuStreamSynchronize(stream) == CUDA_SUCCESS;
}

void PoolEvidence::note_address(CUdeviceptr address) {
  has_several_addresses_ |= last_address_ != 0 && address != last_address_;
  last_address_ = address;
}

}  // namespace cufault::shim
