#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <cufault/fence/messages.hpp>

#include "guarded_pages.hpp"

namespace cufault::shim {

/// The mapped bytes just before and after an allocation, where a stray write does not fault.
class Redzones {
 public:
  Redzones(const Mapping& mapping, CUdeviceptr start, std::size_t bytes)
      : start_(start),
        end_(start + bytes),
        before_(std::min<std::size_t>(start_ - mapping.start, max_redzone)),
        after_(std::min<std::size_t>(mapping.start + mapping.bytes - end_, max_redzone)) {}

  /// Writes the pattern and waits. It uses copies, since a kernel could have to wait for room on a
  /// busy GPU.
  [[nodiscard]] CUresult fill(CUstream stream) const;

  /// How the pattern has changed, if it has and can still be read.
  [[nodiscard]] std::optional<RedzoneWrite> find_write(CUstream stream) const;

 private:
  using Bytes = std::vector<unsigned char>;

  static constexpr std::size_t max_redzone = FenceSettings::max_redzone_bytes;

  /// Each allocation has its own pattern, or a loop that copies one redzone to another would go
  /// unseen.
  static Bytes pattern(CUdeviceptr seed, std::size_t size);

  CUdeviceptr start_ = 0;
  CUdeviceptr end_ = 0;
  std::size_t before_ = 0;
  std::size_t after_ = 0;
};

}  // namespace cufault::shim
