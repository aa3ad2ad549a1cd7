#pragma once

#include <cstdint>

#include <cufault/intercept/host_and_device.hpp>

// The redzones' pattern, and what the shim and its kernel exchange. The GPU compiles this too.

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot call std::array's members.
namespace cufault::shim {

/// The mapped bytes just before and after an allocation, where a stray write does not fault.
struct Redzones {
  std::uint64_t start = 0;  ///< This and `bytes` are the allocation's.
  std::uint64_t bytes = 0;
  std::uint16_t before = 0;
  std::uint16_t after = 0;
  bool has_pages = false;  ///< Whether a guard page lies beyond one of them.

  [[nodiscard]] CUFAULT_HOST_AND_DEVICE std::uint64_t end() const { return start + bytes; }
};

/// The pattern of the aligned 8 bytes around an address. It differs from place to place, or a loop
/// that copies one redzone to another would go unseen. No byte is 0 or 0xFF, which are written
/// most.
CUFAULT_HOST_AND_DEVICE inline std::uint64_t redzone_word(std::uint64_t address) {
  constexpr std::uint64_t lowest_bits = 0x0101010101010101U;
  const std::uint64_t mixed = (address >> 3U) * 0x9E3779B97F4A7C15U;
  return ((mixed ^ (mixed >> 29U)) & ~lowest_bits) | (lowest_bits << 7U);
}

CUFAULT_HOST_AND_DEVICE inline unsigned char redzone_byte(std::uint64_t address) {
  return static_cast<unsigned char>(redzone_word(address) >> (8 * (address % 8)));
}

struct RedzoneDamage {
  std::int64_t offset = 0;  ///< Of the nearest changed byte, from the allocation's start.
  std::uint32_t changed = 0;
};

/// `before` and `after` point to the bytes of the two redzones.
CUFAULT_HOST_AND_DEVICE inline RedzoneDamage find_damage(const Redzones& zones,
                                                         const unsigned char* before,
                                                         const unsigned char* after) {
  // The first byte past the end wins, and else the last before the start.
  RedzoneDamage damage;
  for (std::uint32_t index = 0; index < zones.before; ++index) {
    if (before[index] != redzone_byte(zones.start - zones.before + index)) {
      damage = {static_cast<std::int64_t>(index) - zones.before, damage.changed + 1};
    }
  }
  for (std::uint32_t index = zones.after; index-- > 0;) {
    if (after[index] != redzone_byte(zones.end() + index)) {
      damage = {static_cast<std::int64_t>(zones.bytes + index), damage.changed + 1};
    }
  }
  return damage;
}

/// It says all that a finding needs, since the allocation may be long gone when a graph replays it.
struct RedzoneCheck {
  static constexpr std::uint32_t or_an_earlier_writer = 1U << 31U;  ///< A flag in `writer`.

  Redzones zones;
  std::uint32_t allocation_stack = 0;
  std::uint32_t writer = 0;  ///< The shim's number for the kernel to blame, and its launch.
};

struct RedzoneReport {
  RedzoneCheck check;
  RedzoneDamage damage;
  std::uint32_t number = 0;  ///< Counts from 1, and is written last.
};

/// Host memory through which the kernel answers, so that the host never has to wait for it.
struct CheckBoard {
  static constexpr std::uint32_t max_launches = 4096;  ///< More than the driver will queue.
  static constexpr std::uint32_t max_reports = 1024;

  std::uint64_t finished[max_launches]{};  ///< Each finished launch's number, at its remainder.
  std::uint32_t report_count = 0;
  RedzoneReport reports[max_reports];  ///< A ring.
};

/// The argument of cufault_redzones, which takes a block for each check, and at least one.
struct CheckRequest {
  static constexpr unsigned max_checks = 24;
  static constexpr unsigned threads = 512;  ///< One for each word of the largest redzone.

  std::uint64_t board = 0;
  std::uint64_t launch = 0;  ///< The launch to mark as finished, or 0.
  std::uint32_t count = 0;
  bool only_fills = false;
  RedzoneCheck checks[max_checks];
};

}  // namespace cufault::shim
// NOLINTEND(modernize-avoid-c-arrays)
