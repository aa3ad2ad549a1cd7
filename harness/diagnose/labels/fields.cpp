#include "fields.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <cufault/base/number.hpp>

namespace cufault::labels {
namespace {

/// Missing values as pandas, R, SQL, spreadsheets and people write them. from_chars handles NaN.
constexpr auto missing_words = std::to_array<std::string_view>(
    {"", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n", "?", "-"});

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The spelling that from_chars takes.
std::string plain_number(std::string text) {
  constexpr std::string_view minus_sign = "\u2212";
  if (text.starts_with(minus_sign)) {
    text.replace(0, minus_sign.size(), "-");
  } else if (text.size() > 1 && text[0] == '+' && is_digit(text[1])) {
    text.erase(0, 1);
  }
  std::ranges::replace(text, ',', '.');
  return text;
}

Label parse_unusual(std::string_view field) {
  const std::string word = lower_case(field);
  if (std::ranges::find(missing_words, word) != missing_words.end()) {
    return {.kind = Label::Kind::missing};
  }
  if (word == "true" || word == "false") {
    return {.whole = word == "true" ? 1 : 0};
  }
  const auto real = parse_number<double>(plain_number(word));
  return real ? label_of_real(*real) : Label{.kind = Label::Kind::text};
}

}  // namespace

std::string_view trimmed(std::string_view field) {
  constexpr auto spaces = std::to_array<std::string_view>({" ", "\t", "\u00A0"});
  if (field.size() >= max_field_length) {
    return field;  // The field was truncated, and must stay too long to be a label.
  }
  for (std::size_t before = 0; before != field.size();) {
    before = field.size();
    for (const std::string_view space : spaces) {
      field.remove_prefix(field.starts_with(space) ? space.size() : 0);
      field.remove_suffix(field.ends_with(space) ? space.size() : 0);
    }
  }
  return field;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lower;
}

Label parse_label(std::string_view field) {
  if (field.size() >= max_field_length) {
    return {.kind = Label::Kind::text};
  }
  if (const auto whole = parse_number<std::int64_t>(field)) {
    return {.whole = *whole};
  }
  const auto real = parse_number<double>(field);
  return real ? label_of_real(*real) : parse_unusual(field);
}

bool is_number(std::string_view field) {
  const Label::Kind kind = parse_label(field).kind;
  return kind != Label::Kind::text && kind != Label::Kind::missing;
}

bool is_word(std::string_view field) { return parse_label(field).kind == Label::Kind::text; }

bool may_have_thousands_separator(std::string_view field) {
  field.remove_prefix(field.starts_with('-') ? 1 : 0);
  if (field.size() < 5 || field.size() > 7 || field.front() == '0') {
    return false;
  }
  const char mark = field[field.size() - 4];
  return (mark == ',' || mark == '.') &&
         std::ranges::count_if(field, is_digit) == std::ssize(field) - 1;
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t max_length = 40;
  std::size_t size = std::min(text.size(), max_length);
  while (size > 0 && size < text.size() && (static_cast<unsigned char>(text[size]) >> 6U) == 2) {
    --size;  // Do not split a UTF-8 character.
  }
  return "'" + std::string(text.substr(0, size)) + (size < text.size() ? "...'" : "'");
}

}  // namespace cufault::labels
