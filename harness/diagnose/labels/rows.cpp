#include <algorithm>
#include <array>
#include <utility>

#include <cufault/base/number.hpp>

#include "table.hpp"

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

void RowSplitter::start_row() {
  row_.fields.clear();
  row_ = {.fields = std::move(row_.fields), .line = line_, .kept_line = line_};
  start_field();
}

void RowSplitter::start_field() {
  keeping_ = !only_ || *only_ == row_.width;
  if (keeping_) {
    row_.fields.emplace_back();
    row_.kept_line = line_;
  }
  ++row_.width;
  field_line_ = line_;
  state_ = State::before_field;
}

void RowSplitter::keep(std::string_view text) {
  row_.filled = row_.width;
  if (keeping_) {
    std::string& field = row_.fields.back();
    field += text.substr(0, max_field_length - field.size());
  }
}

/// Most characters change no state, and are faster to consume in runs.
void RowSplitter::take_plain_run(std::string_view& text) {
  if (state_ != State::bare && state_ != State::quoted) {
    return;
  }
  const char end = state_ == State::bare ? separator_ : '"';
  const auto is_special = [end](char each) { return each == end || each == '\n' || each == '\r'; };
  const auto size = static_cast<std::size_t>(std::ranges::find_if(text, is_special) - text.begin());
  if (size > 0) {
    keep(text.substr(0, size));
    text.remove_prefix(size);
    after_return_ = false;
  }
}

void RowSplitter::step_in_field(char letter) {
  const bool is_space = letter == ' ' || letter == '\t';
  if (state_ == State::before_field && letter == '"') {
    row_.quoted = true;
    state_ = State::quoted;
  } else if (state_ == State::after_quote && letter == '"') {
    keep("\"");
    state_ = State::quoted;
  } else if (state_ == State::after_quote || state_ == State::after_quoted_field) {
    state_ = is_space ? State::after_quoted_field : State::bare;
    if (!is_space) {
      // The quotes were part of the text, as they may be in TSV. If they joined lines, rows are
      // lost.
      row_.broken_quote = row_.broken_quote || line_ != field_line_;
      keep(std::string{'"', letter});
    }
  } else if (state_ == State::bare || !is_space) {
    keep({&letter, 1});
    state_ = State::bare;
  }
}

bool RowSplitter::step(char letter) {
  if (std::exchange(after_return_, letter == '\r') && letter == '\n') {
    return false;
  }
  if (state_ == State::between_rows) {
    start_row();
  }
  const bool ends_line = letter == '\n' || letter == '\r';
  line_ += ends_line ? 1 : 0;
  if (state_ == State::quoted) {
    row_.spans_lines = row_.spans_lines || ends_line;
    if (letter == '"') {
      state_ = State::after_quote;
    } else {
      keep(ends_line ? "\n" : std::string_view(&letter, 1));
    }
  } else if (ends_line) {
    state_ = State::between_rows;
  } else if (letter != separator_) {
    step_in_field(letter);
  } else if (letter != ' ' || state_ != State::before_field) {
    start_field();
  }
  return state_ == State::between_rows;
}

bool RowSplitter::take(std::string_view& text) {
  for (take_plain_run(text); !text.empty(); take_plain_run(text)) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (step(letter)) {
      return true;
    }
  }
  return false;
}

bool RowSplitter::finish() {
  row_.broken_quote = row_.broken_quote || state_ == State::quoted;
  return std::exchange(state_, State::between_rows) != State::between_rows;
}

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
