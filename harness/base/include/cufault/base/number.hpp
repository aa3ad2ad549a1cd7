#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace cufault {

/// The number that `text` spells, if it spells one that fits and nothing else.
template <class Number = int>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end()) {
    return std::nullopt;
  }
  return value;
}

}  // namespace cufault
