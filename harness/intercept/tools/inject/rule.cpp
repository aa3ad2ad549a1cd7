// When a rule fires, and what it does then.

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include <cufault/base/scramble.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/rule.hpp>

namespace cufault {

int default_error(CallKind kind) {
  switch (kind) {
    case CallKind::init: return error_code::no_device;
    case CallKind::alloc: return error_code::out_of_memory;
    case CallKind::copy: return error_code::invalid_value;
    case CallKind::launch: return error_code::launch_out_of_resources;
    case CallKind::module: return error_code::no_kernel_image;
    case CallKind::peer: return error_code::peer_access_unsupported;
    case CallKind::sync: break;
  }
  return error_code::launch_failure;
}

bool fires_on(const Rule& rule, std::uint64_t ordinal) {
  if (rule.once ? ordinal != rule.first : ordinal < rule.first) {
    return false;
  }
  constexpr int digits = std::numeric_limits<double>::digits;
  const std::uint64_t draw = scramble(rule.seed, ordinal) >> static_cast<unsigned>(64 - digits);
  return std::ldexp(static_cast<double>(draw), -digits) < rule.probability;
}

std::optional<Corruption> corruption_for(const Rule& rule, std::uint64_t bytes,
                                         std::uint64_t ordinal) {
  const bool flips = rule.effect == Effect::flip;
  const std::uint64_t places = flips ? bytes * 8 : bytes / rule.element_bytes;
  if (places <= rule.at.value_or(0)) {
    return std::nullopt;
  }
  // Not the number that fires_on() drew, which is small whenever a rare rule fires.
  const std::uint64_t place = rule.at.value_or(scramble(~rule.seed, ordinal) % places);
  if (flips) {
    return Corruption{.offset = place / 8,
                      .length = 1,
                      .keep = 0xFF,
                      .toggle = static_cast<std::uint8_t>(1U << (place % 8))};
  }
  // With every bit set, a float of any width is a NaN.
  return Corruption{.offset = place * rule.element_bytes,
                    .length = static_cast<std::uint32_t>(rule.element_bytes),
                    .keep = 0,
                    .toggle = 0xFF};
}

}  // namespace cufault
