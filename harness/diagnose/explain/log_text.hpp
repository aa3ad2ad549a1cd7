#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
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
inline void append_without_filler(std::string_view text, std::string& result) {
  const auto size = std::ssize(result);
  result += text;
  result.erase(
      std::remove_if(result.begin() + size, result.end(), [](char c) { return is_filler(c); }),
      result.end());
}

inline std::string without_filler(std::string_view text) {
  std::string result;
  append_without_filler(text, result);
  return result;
}

/// The text without its line ends.
inline std::string unwrapped(std::string_view text) {
  std::string result(text);
  std::erase_if(result, is_line_end);
  return result;
}

constexpr std::string_view trimmed(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || is_line_end(c); };
  const auto* const first = std::ranges::find_if_not(text, is_blank);
  text = {first, text.end()};
  return {first, std::ranges::find_if_not(text | std::views::reverse, is_blank).base()};
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// The characters at the start of `text` that belong.
template <class Predicate>
constexpr std::string_view leading(std::string_view text, Predicate belongs) {
  return {text.begin(), std::ranges::find_if_not(text, belongs)};
}

/// The last `count` bytes, or all.
constexpr std::string_view tail(std::string_view text, std::size_t count) {
  return text.size() > count ? text.substr(text.size() - count) : text;
}

inline std::string_view last_line(std::string_view text) {
  return {std::ranges::find_if(text | std::views::reverse, is_line_end).base(), text.end()};
}

inline std::string_view first_line(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, is_line_end)};
}

}  // namespace cufault::explain
