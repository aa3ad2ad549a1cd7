#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tally.hpp"

// Reads a label from the text of a field.

namespace cufault::labels {

/// No label is this long. A longer field is truncated.
inline constexpr std::size_t max_field_length = 256;

/// Removes surrounding spaces, no-break spaces included.
std::string_view trimmed(std::string_view field);

std::string lower_case(std::string_view text);

/// Reads a trimmed field: 3, +3, 3.0, 3,0, 3e0, True, NA and so on.
Label parse_label(std::string_view field);

bool is_number(std::string_view field);

/// Whether the field is neither a number nor missing.
bool is_word(std::string_view field);

/// Whether the field looks like 1,000 or 12.345, whose separator may or may not be decimal.
bool may_have_thousands_separator(std::string_view field);

/// The start of a user's text, in quotes, for a message.
std::string in_quotes(std::string_view text);

}  // namespace cufault::labels
