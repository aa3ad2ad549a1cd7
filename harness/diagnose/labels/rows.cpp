// Splits a table into rows and fields.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "table.hpp"

namespace cufault::labels {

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

}  // namespace cufault::labels
