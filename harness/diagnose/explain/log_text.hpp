#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Helpers for a log's text, whose lines may be wrapped anywhere and may be of any length.

namespace cufault::explain {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_letter(char c) { return is_lower(c) || is_upper(c); }
constexpr bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// Filler is what line wrapping may add to or remove from a phrase: blanks, line ends and box
/// borders. It includes '_', so that CUDA_ERROR_ILLEGAL_ADDRESS matches cudaErrorIllegalAddress.
constexpr bool is_filler(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte <= ' ' || byte > '~' || c == '|' || c == '_';
}

/// Appends `text` without its filler, so that it compares equal however it was wrapped.
void append_without_filler(std::string_view text, std::string& result);
std::string without_filler(std::string_view text);

/// The text without its line ends.
std::string unwrapped(std::string_view text);

std::string_view trimmed(std::string_view text);

/// The last `count` bytes, or all.
constexpr std::string_view tail(std::string_view text, std::size_t count) {
  return text.size() > count ? text.substr(text.size() - count) : text;
}

/// What follows the last line end, and what precedes the first.
std::string_view last_line(std::string_view text);
std::string_view first_line(std::string_view text);

struct PrintedNumber {
  int value;
  bool has_unit;  ///< Whether the number may be a count, as in "2 devices".
};

/// The whole number that `text` starts with, after a little punctuation. Not a part of a decimal,
/// a time or a version.
std::optional<PrintedNumber> number_at_start(std::string_view text);

}  // namespace cufault::explain
