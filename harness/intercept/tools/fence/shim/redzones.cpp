#include "redzones.hpp"

#include <cstdint>
#include <cstring>

#include <cufault/base/scramble.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {

CUresult Redzones::fill(CUstream stream) const {
  const Bytes bytes = pattern(start_, before_ + after_);
  if (before_ > 0) {
    driver().cuMemcpyHtoDAsync_v2(start_ - before_, bytes.data(), before_, stream);
  }
  if (after_ > 0) {
    driver().cuMemcpyHtoDAsync_v2(end_, &bytes[before_], after_, stream);
  }
  return driver().cuStreamSynchronize(stream);
}

std::optional<RedzoneWrite> Redzones::find_write(CUstream stream) const {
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

Redzones::Bytes Redzones::pattern(CUdeviceptr seed, std::size_t size) {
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

}  // namespace cufault::shim
