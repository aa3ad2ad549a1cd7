#include "log_text.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>

#include <cufault/base/number.hpp>

namespace cufault::explain {
namespace {

std::string_view leading(std::string_view text, bool (*belongs)(char)) {
  return {text.begin(), std::ranges::find_if_not(text, belongs)};
}

bool is_separator(char c) {
  return c == ' ' || c == ':' || c == '=' || c == '(' || c == '[' || c == '#' || c == '\'';
}

bool starts_with_unit(std::string_view text) {
  constexpr auto prepositions = std::to_array<std::string_view>(
      {"", "after", "at", "by", "during", "for", "from", "in", "on", "vs", "when", "while"});
  const std::string_view word = text.starts_with(' ') ? leading(text.substr(1, 16), is_letter) : "";
  return !word.ends_with("ing") && std::ranges::count(prepositions, word) == 0;
}

}  // namespace

void append_without_filler(std::string_view text, std::string& result) {
  const std::size_t size = result.size();
  result += text;
  const auto added = result.begin() + static_cast<std::ptrdiff_t>(size);
  result.erase(std::remove_if(added, result.end(), [](char c) { return is_filler(c); }),
               result.end());
}

std::string without_filler(std::string_view text) {
  std::string result;
  append_without_filler(text, result);
  return result;
}

std::string unwrapped(std::string_view text) {
  std::string result;
  std::ranges::remove_copy_if(text, std::back_inserter(result), is_line_end);
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view last_line(std::string_view text) {
  return {std::ranges::find_if(text | std::views::reverse, is_line_end).base(), text.end()};
}

std::string_view first_line(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, is_line_end)};
}

std::optional<PrintedNumber> number_at_start(std::string_view text) {
  constexpr std::size_t max_separators = 4;
  constexpr std::size_t max_digits = 5;
  text.remove_prefix(leading(text.substr(0, max_separators), is_separator).size());
  const std::string_view digits = leading(text.substr(0, max_digits), is_digit);
  if (digits.empty()) {
    return std::nullopt;
  }
  const std::string_view rest = text.substr(digits.size());
  const bool goes_on = !rest.empty() && (is_word_character(rest[0]) || rest[0] == '%');
  const bool is_part =
      rest.size() > 1 && rest[0] != ' ' && !is_line_end(rest[0]) && is_digit(rest[1]);
  const auto value = parse_number(digits);
  if (!value || goes_on || is_part) {
    return std::nullopt;
  }
  return PrintedNumber{*value, starts_with_unit(rest)};
}

}  // namespace cufault::explain
