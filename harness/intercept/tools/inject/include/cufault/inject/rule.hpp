#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/base/names.hpp>
#include <cufault/intercept/call_site.hpp>

// The rules of `cufault inject`. docs/guides/inject-and-sweep.md has their syntax.

namespace cufault {

enum class Effect { error, device_assert, illegal_address, delay, flip, nan };

constexpr auto names_of(Effect /*tag*/) {
  return std::to_array<std::string_view>(
      {"error", "assert", "illegal-address", "delay", "flip", "nan"});
}

/// Both ends are included.
struct SizeRange {
  std::uint64_t min = 0;
  std::uint64_t max = std::numeric_limits<std::uint64_t>::max();

  [[nodiscard]] bool holds(std::uint64_t bytes) const { return min <= bytes && bytes <= max; }
};

struct Rule {
  std::string text{};  ///< As it was written.
  CallKind kind = CallKind::alloc;

  // Which calls match.
  std::string kernel{};  ///< A glob; empty for any.
  std::optional<SizeRange> size{};
  std::optional<Destination> to{};
  std::optional<std::uint64_t> site{};

  // Which matches fire, counted from 1.
  std::uint64_t first = 1;
  bool once = false;
  double probability = 1;
  std::uint64_t seed = 0;

  Effect effect = Effect::error;
  int error = 0;
  std::chrono::microseconds delay{};
  std::uint64_t element_bytes = 4;  ///< Of a NaN.
  /// The bit or the element to corrupt. Without it, the seed chooses.
  std::optional<std::uint64_t> at{};
  /// The argument of a launch that points to it, counted from 1. Without it, the first that points
  /// into an allocation, and not to const.
  std::optional<std::uint64_t> argument{};
};

inline constexpr std::size_t max_rules = 64;

/// Throws a CommandError that names the valid choices.
Rule parse_rule(std::string_view text);

/// The error that such a call most often fails with.
int default_error(CallKind kind);

/// Whether the rule fires on its `ordinal`th match. It depends on nothing else, so a seed gives the
/// same answers whichever thread or process asks.
bool fires_on(const Rule& rule, std::uint64_t ordinal);

/// Each of `length` bytes from `offset` on becomes `(byte & keep) ^ toggle`.
struct Corruption {
  std::uint64_t offset = 0;
  std::uint32_t length = 0;
  std::uint8_t keep = 0;
  std::uint8_t toggle = 0;
};

constexpr bool corrupts_data(Effect effect) {
  return effect == Effect::flip || effect == Effect::nan;
}

/// What a `flip` or a `nan` does to a buffer of that size. Nothing if that is too short for it.
std::optional<Corruption> corruption_for(const Rule& rule, std::uint64_t bytes,
                                         std::uint64_t ordinal);

}  // namespace cufault
