#pragma once

#include <cstdint>

#include <cufault/intercept/host_and_device.hpp>

// The checksum of device memory, and what the shim and its kernels exchange. The GPU compiles this
// too.

// NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot call std::array's members.
namespace cufault::checksum {

/// A NaN as every float type from 8 to 64 bits, and a word that programs do not make.
inline constexpr std::uint32_t nan_pattern = 0xFFFF7FFF;
/// Large and finite as every type, for the comparisons and maxima that drop a NaN.
inline constexpr std::uint32_t large_pattern = 0x4B47494D;

/// What an inspection finds in a buffer. Each float type has a bit for NaN, and then one for
/// infinity.
inline constexpr std::uint32_t f16_bits = 0x03;
inline constexpr std::uint32_t bf16_bits = 0x0C;
inline constexpr std::uint32_t f32_bits = 0x30;
inline constexpr std::uint32_t f64_bits = 0xC0;
inline constexpr std::uint32_t nan_bits = 0x55;
inline constexpr std::uint32_t pattern_bit = 0x100;
inline constexpr std::uint32_t stray_bit = 0x200;  ///< Of a download: see is_stray().
/// A word that is not finite as f32 or f64, and is no small negative integer either.
inline constexpr std::uint32_t not_integer_bit = 0x400;

/// A pattern, or the NaN that the GPU computes from one. Rounding gives neither.
constexpr bool is_stray(std::uint32_t word) {
  return word == nan_pattern || word == large_pattern || word == 0x7FFFFFFF || word == 0x7FFF7FFF;
}

/// `magnitude` has no sign.
CUFAULT_HOST_AND_DEVICE inline std::uint32_t non_finite(std::uint32_t magnitude,
                                                        std::uint32_t infinity) {
  return (magnitude > infinity ? 1U : 0U) | (magnitude == infinity ? 2U : 0U);
}

CUFAULT_HOST_AND_DEVICE inline std::uint32_t inspect(std::uint32_t word, bool is_high_half_of_f64) {
  const std::uint32_t magnitude = word & 0x7FFFFFFFU;
  const std::uint32_t low = word & 0x7FFFU;
  const std::uint32_t high = magnitude >> 16U;
  const std::uint32_t wide = (non_finite(magnitude, 0x7F800000) << 4U) |
                             (is_high_half_of_f64 ? non_finite(magnitude, 0x7FF00000) << 6U : 0);
  // These two are f64's negative infinity, and the NaN that the GPU computes.
  const bool may_be_integer = word > 0xFF800000U && word != 0xFFF00000U && word != 0xFFF80000U;
  return non_finite(low, 0x7C00) | non_finite(high, 0x7C00) |
         ((non_finite(low, 0x7F80) | non_finite(high, 0x7F80)) << 2U) | wide |
         (wide != 0 && !may_be_integer ? not_integer_bit : 0);
}

/// Sums four words at a time, in any order. Each is multiplied by an odd number that its position
/// gives, so any change of one word shows, and so does a permutation. Zeros sum to 0.
struct Sum {
  std::uint64_t total;  // No initialisers, which shared memory cannot have.
  std::uint32_t found;

  /// A word that holds a pattern counts as 0, so that a buffer which is only partly written has the
  /// same sum under every fill. An inspection also looks for NaN and infinity.
  template <bool Inspects>
  CUFAULT_HOST_AND_DEVICE void add(const std::uint32_t (&words)[4], std::uint64_t position,
                                   bool may_hold_pattern = true) {
    auto key = static_cast<std::uint32_t>(position + (position >> 32U) + 1) * 0x9E3779B1U;
    key = (key ^ (key >> 15U)) * 0x85EBCA6BU;
    for (unsigned index = 0; index < 4; ++index) {
      key = (key ^ (key >> 13U)) * 0xC2B2AE35U;
      const bool is_pattern = may_hold_pattern && (words[index] == nan_pattern ||
                                                   (Inspects && words[index] == large_pattern));
      const std::uint32_t word = is_pattern ? 0 : words[index];
      total += std::uint64_t{word} * (key | 1U);
      found |= (is_pattern ? pattern_bit : 0) | (Inspects ? inspect(word, index % 2 == 1) : 0);
    }
  }
};

/// One word, so that the host never sees half of it: the digest, what was found, and a 1.
struct Answer {
  std::uint64_t word = 0;

  CUFAULT_HOST_AND_DEVICE static Answer of(Sum sum) {
    const std::uint64_t mixed = (sum.total ^ (sum.total >> 32U)) * 0xBF58476D1CE4E5B9U;
    return {(mixed >> 12U << 12U) | (sum.found << 1U) | 1U};
  }

  [[nodiscard]] bool has_arrived() const { return word != 0; }
  [[nodiscard]] std::uint64_t digest() const { return word >> 12U; }
  [[nodiscard]] std::uint32_t found() const { return (word & 0xFFFU) >> 1U; }
};

/// Where the blocks of one part add up, in device memory. The last block clears it again.
struct Accumulator {
  unsigned long long total;
  std::uint32_t found;
  std::uint32_t finished_blocks;
};

struct Part {
  static constexpr std::uint32_t no_slot = ~0U;

  std::uint64_t start = 0;  ///< A multiple of 16.
  std::uint64_t bytes = 0;
  std::uint32_t slot = no_slot;  ///< Of its answer and its accumulator.
  std::uint32_t blocks = 1;
  bool may_hold_pattern = true;
};

/// The argument of every kernel. The grid has each part's blocks in turn.
struct Request {
  static constexpr unsigned max_parts = 12;
  static constexpr unsigned threads = 256;

  std::uint64_t answers = 0;
  std::uint64_t accumulators = 0;
  // For a fill, whose words from `redzone_offset` on get the second pattern.
  std::uint64_t redzone_offset = 0;
  std::uint32_t pattern = 0;
  std::uint32_t redzone_pattern = 0;
  Part parts[max_parts];
};

}  // namespace cufault::checksum
// NOLINTEND(modernize-avoid-c-arrays)
