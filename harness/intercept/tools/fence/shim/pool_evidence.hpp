#pragma once

#include <cstdint>

#include "redzones.hpp"

namespace cufault::shim {

/// Tells a pool from an array by how the program uses one large allocation. Both may be addressed
/// at many places, but an array gets filled to its end, or copied as a whole.
class PoolEvidence {
 public:
  static constexpr std::size_t min_bytes = std::size_t{1} << 20U;

  /// Marks a few bytes near the end of the fresh allocation, to see whether they get written.
  PoolEvidence(AddressRange allocation, CUstream stream);

  /// `launch` tells one launch's arguments from the next one's.
  void note_argument(CUdeviceptr address, std::uint64_t launch);
  void note_copy(AddressRange copied);

  /// Call when no kernel uses it. `all_bytes` is the most that the process has had allocated.
  [[nodiscard]] bool is_pool(std::uint64_t all_bytes, CUstream stream) const;

 private:
  void note_address(CUdeviceptr address);

  AddressRange allocation_;
  Redzones marker_;
  bool is_marked_;
  CUdeviceptr last_address_ = 0;
  std::uint64_t last_launch_ = 0;
  bool has_several_addresses_ = false;
  bool has_several_in_one_launch_ = false;
  bool is_copied_to_end_ = false;
};

}  // namespace cufault::shim
