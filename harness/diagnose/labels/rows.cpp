// Splits a table into rows and fields.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "table.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_rewind = std::size_t{1} << 20U;

}  // namespace

void RowSplitter::start_row() {
  row_.fields.clear();
  row_ = {.fields = std::move(row_.fields), .line = line_, .kept_line = line_};
  is_plain_line_ = false;
  quoted_separator_ = false;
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
  const char quote = state_ == State::bare ? separator_ : '"';
  const auto is_special = [quote, separator = separator_](char each) {
    return each == separator || each == quote || each == '\n' || each == '\r';
  };
  const auto size = static_cast<std::size_t>(std::ranges::find_if(text, is_special) - text.begin());
  if (size > 0) {
    keep(text.substr(0, size));
    text.remove_prefix(size);
    after_return_ = false;
  }
}

void RowSplitter::step_in_field(char letter) {
  const bool is_space = letter == ' ' || letter == '\t';
  if (state_ == State::before_field && letter == '"' && !is_plain_line_) {
    if (quotes_may_be_text() && !row_.quoted) {
      checkpoint_ = Checkpoint{row_};
    }
    row_.quoted = true;
    state_ = State::quoted;
  } else if (state_ == State::after_quote && letter == '"') {
    keep("\"");
    state_ = State::quoted;
  } else if (state_ == State::after_quote || state_ == State::after_quoted_field) {
    state_ = is_space ? State::after_quoted_field : State::bare;
    if (!is_space) {
      // The quotes were part of the text, so they must not have joined rows or fields.
      row_.broken_quote =
          row_.broken_quote || line_ != field_line_ || (separator_ == '\t' && quoted_separator_);
      keep(std::string{'"', letter});
    }
  } else if (state_ == State::bare || !is_space) {
    keep({&letter, 1});
    state_ = State::bare;
  }
}

void RowSplitter::step_in_quotes(char letter, bool ends_line) {
  row_.spans_lines = row_.spans_lines || ends_line;
  quoted_separator_ = quoted_separator_ || letter == separator_;
  row_.broken_quote =
      row_.broken_quote || (quotes_may_be_text() && row_.spans_lines && quoted_separator_);
  if (letter == '"') {
    state_ = State::after_quote;
  } else {
    keep(ends_line ? "\n" : std::string_view(&letter, 1));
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
    step_in_quotes(letter, ends_line);
  } else if (ends_line) {
    row_.broken_quote = row_.broken_quote || (checkpoint_ && quotes_hide_a_field());
    state_ = State::between_rows;
  } else if (letter != separator_) {
    step_in_field(letter);
  } else if (letter != ' ' || state_ != State::before_field) {
    start_field();
  }
  return state_ == State::between_rows;
}

/// Takes a run and the character after it. True if that ends the row.
bool RowSplitter::take_some(std::string_view& text) {
  const std::string_view before = text;
  take_plain_run(text);
  bool ends_row = false;
  if (!text.empty()) {
    ends_row = step(text.front());
    text.remove_prefix(1);
  }
  if (checkpoint_) {
    checkpoint_->text += before.substr(0, before.size() - text.size());
    if (checkpoint_->text.size() > max_rewind || (ends_row && !row_.broken_quote)) {
      checkpoint_.reset();
    }
  }
  return ends_row;
}

void RowSplitter::rewind(Checkpoint checkpoint) {
  replay_ = std::move(checkpoint.text) + replay_.substr(std::exchange(replayed_, 0));
  row_ = std::move(checkpoint.row);
  checkpoint_.reset();
  line_ = row_.line;
  keeping_ = !only_ || *only_ + 1 == row_.width;
  state_ = State::before_field;
  is_plain_line_ = true;
  after_return_ = false;
}

bool RowSplitter::take(std::string_view& text) {
  while (replayed_ < replay_.size() || !text.empty()) {
    std::string_view again = std::string_view(replay_).substr(replayed_);
    const bool ends_row = take_some(again.empty() ? text : again);
    replayed_ = replay_.size() - again.size();
    if (checkpoint_ && row_.broken_quote) {
      rewind(std::move(*checkpoint_));
    } else if (ends_row) {
      return true;
    }
  }
  return false;
}

bool RowSplitter::finish() {
  for (std::string_view nothing; !take(nothing);) {
    const bool is_open = state_ == State::quoted;
    if (!checkpoint_ || (!is_open && !quotes_hide_a_field())) {
      checkpoint_.reset();
      row_.broken_quote = row_.broken_quote || is_open;
      return std::exchange(state_, State::between_rows) != State::between_rows;
    }
    rewind(std::move(*checkpoint_));
  }
  return true;
}

}  // namespace cufault::labels
