#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include <cufault/base/scramble.hpp>
#include <cufault/fence/messages.hpp>
#include <cufault/shim/driver.hpp>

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
  [[nodiscard]] CUresult fill(CUstream stream) const {
    const Bytes bytes = pattern(start_, before_ + after_);
    if (before_ > 0) {
      driver().cuMemcpyHtoDAsync_v2(start_ - before_, bytes.data(), before_, stream);
    }
    if (after_ > 0) {
      driver().cuMemcpyHtoDAsync_v2(end_, &bytes[before_], after_, stream);
    }
    return driver().cuStreamSynchronize(stream);
  }

  /// How the pattern has changed, if it has and can still be read.
  [[nodiscard]] std::optional<RedzoneWrite> find_write(CUstream stream) const {
    const Bytes expected = pattern(start_, before_ + after_);
    Bytes found = expected;  // What cannot be read counts as unchanged.
    if (before_ > 0) {
      driver().cuMemcpyDtoHAsync_v2(found.data(), start_ - before_, before_, stream);
    }
    if (after_ > 0) {
      driver().cuMemcpyDtoHAsync_v2(&found[before_], end_, after_, stream);
    }
    if (driver().cuStreamSynchronize(stream) != CUDA_SUCCESS || found == expected) {
      return std::nullopt;
    }
    RedzoneWrite write;
    const auto size = static_cast<std::int64_t>(end_ - start_);
    for (std::size_t index = 0; index < found.size(); ++index) {
      if (found[index] == expected[index]) {
        continue;
      }
      ++write.changed;
      // The first byte past the end wins, and else the last before the start.
      if (write.changed == 1 || write.offset < 0) {
        const auto offset = static_cast<std::int64_t>(index) - static_cast<std::int64_t>(before_);
        write.offset = offset < 0 ? offset : size + offset;
      }
    }
    return write;
  }

 private:
  using Bytes = std::vector<unsigned char>;

  static constexpr std::size_t max_redzone = FenceSettings::max_redzone_bytes;

  /// Each allocation has its own pattern, or a loop that copies one redzone to another would go
  /// unseen.
  static Bytes pattern(CUdeviceptr seed, std::size_t size) {
    constexpr std::size_t word = sizeof(std::uint64_t);
    // No byte is 0 or 0xFF, the values that are written most.
    constexpr std::uint64_t lowest_bits = 0x0101010101010101U;
    Bytes bytes(round_up(size, word));
    for (std::size_t at = 0; at < bytes.size(); at += word) {
      const std::uint64_t value = (scramble(seed, at) & ~lowest_bits) | (lowest_bits << 7U);
      std::memcpy(&bytes[at], &value, word);
    }
    bytes.resize(size);
    return bytes;
  }

  CUdeviceptr start_ = 0;
  CUdeviceptr end_ = 0;
  std::size_t before_ = 0;
  std::size_t after_ = 0;
};

}  // namespace cufault::shim
