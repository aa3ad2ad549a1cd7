#pragma once

#include <cstdint>

namespace cufault {

/// The `index`th number of the SplitMix64 sequence that starts at `seed`. Unlike <random>, it can
/// be asked in any order, and is the same in every library.
constexpr std::uint64_t scramble(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t value = seed + (index * 0x9E3779B97F4A7C15U);
  value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
  value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
  return value ^ (value >> 31U);
}

/// FNV-1a, which unlike std::hash is the same in every build. Bytes may come in any pieces.
class StableHash {
 public:
  template <class Bytes>
  constexpr void add(const Bytes& bytes) {
    for (const char byte : bytes) {
      value_ = (value_ ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
    }
  }

  [[nodiscard]] constexpr std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325U;
};

}  // namespace cufault
