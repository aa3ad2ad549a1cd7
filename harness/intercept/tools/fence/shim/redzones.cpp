#include "redzones.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include <cufault/fence/messages.hpp>
#include <cufault/shim/driver.hpp>

namespace cufault::shim {
namespace {

static_assert(CheckRequest::threads * 8 == FenceSettings::max_redzone_bytes);

/// The redzone before, and then the one after.
std::vector<unsigned char> pattern_of(const Redzones& zones) {
  std::vector<unsigned char> bytes(std::size_t{zones.before} + zones.after);
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const std::uint64_t address = zones.start - zones.before + index;
    bytes[index] = redzone_byte(index < zones.before ? address : address + zones.bytes);
  }
  return bytes;
}

}  // namespace

Redzones redzones_of(AddressRange allocation, AddressRange memory) {
  // Each ends at a word, so that it never touches more words than the kernel has threads.
  constexpr std::size_t max_bytes = FenceSettings::max_redzone_bytes;
  const std::size_t before = max_bytes - (round_up(allocation.start, 8) - allocation.start);
  const std::size_t after = max_bytes - (allocation.end() % 8);
  const auto at_most = [](std::size_t limit, std::size_t room) {
    return static_cast<std::uint16_t>(std::min(limit, room));
  };
  return {.start = allocation.start,
          .bytes = allocation.bytes,
          .before = at_most(before, allocation.start - memory.start),
          .after = at_most(after, memory.end() - allocation.end())};
}

CUresult fill_redzones(const Redzones& zones, CUstream stream) {
  const std::vector<unsigned char> bytes = pattern_of(zones);
  CUresult result = CUDA_SUCCESS;
  if (zones.before > 0) {
    result = driver().cuMemcpyHtoDAsync_v2(zones.start - zones.before, bytes.data(), zones.before,
                                           stream);
  }
  if (zones.after > 0 && result == CUDA_SUCCESS) {
    result = driver().cuMemcpyHtoDAsync_v2(zones.end(), &bytes[zones.before], zones.after, stream);
  }
  const CUresult waited = driver().cuStreamSynchronize(stream);
  return result != CUDA_SUCCESS ? result : waited;
}

std::optional<RedzoneDamage> check_redzones(const Redzones& zones, CUstream stream) {
  std::vector<unsigned char> found = pattern_of(zones);  // What cannot be read counts as unchanged.
  unsigned char* const after = found.data() + zones.before;
  if (zones.before > 0) {
    driver().cuMemcpyDtoHAsync_v2(found.data(), zones.start - zones.before, zones.before, stream);
  }
  if (zones.after > 0) {
    driver().cuMemcpyDtoHAsync_v2(after, zones.end(), zones.after, stream);
  }
  if (driver().cuStreamSynchronize(stream) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  const RedzoneDamage damage = find_damage(zones, found.data(), after);
  return damage.changed > 0 ? std::optional(damage) : std::nullopt;
}

}  // namespace cufault::shim
