#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace cufault::labels {

/// The value that was read where a class number should be.
struct Label {
  enum class Kind { whole, fraction, missing, huge, text };

  Kind kind = Kind::whole;
  std::int64_t whole = 0;
  double fraction = 0;
};

template <class Real>
Label label_of_real(Real value) {
  if (std::isnan(value)) {
    return {.kind = Label::Kind::missing};
  }
  constexpr auto limit = static_cast<Real>(0x1p63);
  if (value < -limit || value >= limit) {
    return {.kind = Label::Kind::huge};
  }
  const auto whole = static_cast<std::int64_t>(value);
  if (static_cast<Real>(whole) != value) {
    return {.kind = Label::Kind::fraction, .fraction = static_cast<double>(value)};
  }
  return {.whole = whole};
}

/// Removes surrounding spaces, no-break spaces included.
std::string_view trimmed(std::string_view field);

std::string lower_case(std::string_view text);

/// Reads a trimmed field: 3, +3, 3.0, 3,0, 3e0, True, NA and so on.
Label parse_label(std::string_view field);

/// Whether the field looks like 1,000 or 12.345, whose separator may or may not be decimal.
bool may_have_thousands_separator(std::string_view field);

/// The start of a user's text, in quotes, for a message.
std::string in_quotes(std::string_view text);

}  // namespace cufault::labels
