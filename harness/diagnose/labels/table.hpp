#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fields.hpp"

// Reads a table of text: its rows, its fields and its layout.

namespace cufault::labels {

/// With this separator, each line is one field.
inline constexpr char no_separator = '\n';

struct Row {
  std::vector<std::string> fields{};  ///< Without quotes, and without spaces before them.
  std::uint64_t line = 0;             ///< The row's first line, from 1.
  std::uint64_t kept_line = 0;        ///< Where the only field that is kept starts.
  std::size_t width = 0;              ///< The number of fields, kept or not.
  std::size_t filled = 0;             ///< The number of fields up to the last non-empty one.
  bool quoted = false;
  bool spans_lines = false;
  bool broken_quote = false;  ///< A quote never closes, or closes inside a later line's field.

  /// A lone "" is not blank: that is how a single column spells a missing value.
  [[nodiscard]] bool is_blank() const { return filled == 0 && (width != 1 || !quoted); }

  bool operator==(const Row&) const = default;
};

/// Splits CSV into rows, from pieces of text that may end anywhere. Lines end in LF, CRLF or CR.
/// With a space as the separator, a run of spaces is one.
///
/// Files with tabs or spaces often have no quoting, and a sentence in them may start with a quote.
/// So where a quote there would swallow other rows or fields, its line is read again as plain text.
class RowSplitter {
 public:
  /// With `only`, a row keeps just that field, so memory does not grow with the row.
  /// `width` is the table's, if that is known.
  explicit RowSplitter(char separator, std::optional<std::size_t> only = std::nullopt,
                       std::size_t width = 0)
      : separator_(separator), only_(only), width_(width) {}

  /// Takes text from the front of `text` until a row is complete. False if the text ran out first.
  bool take(std::string_view& text);

  /// Ends the text. True if that completes a row, after which there may be more.
  bool finish();

  /// The row that was just completed.
  [[nodiscard]] const Row& row() const { return row_; }

 private:
  enum class State { between_rows, before_field, bare, quoted, after_quote, after_quoted_field };

  /// The state before a row's first quote, and the text since then.
  struct Checkpoint {
    Row row;
    std::string text{};
  };

  [[nodiscard]] bool quotes_may_be_text() const { return separator_ == '\t' || separator_ == ' '; }
  [[nodiscard]] bool quotes_hide_a_field() const {
    return quoted_separator_ && row_.width < width_;
  }
  void start_row();
  void start_field();
  void keep(std::string_view text);
  void take_plain_run(std::string_view& text);
  bool take_some(std::string_view& text);
  void rewind(Checkpoint checkpoint);
  bool step(char letter);
  void step_in_quotes(char letter, bool ends_line);
  void step_in_field(char letter);

  char separator_;
  std::optional<std::size_t> only_;
  std::size_t width_;
  Row row_;
  std::optional<Checkpoint> checkpoint_;
  std::string replay_;  ///< Text to read again, from `replayed_` on.
  std::size_t replayed_ = 0;
  bool is_plain_line_ = false;
  bool quoted_separator_ = false;  ///< The row has a separator inside quotes.
  State state_ = State::between_rows;
  std::uint64_t line_ = 1;
  std::uint64_t field_line_ = 1;
  bool keeping_ = false;
  bool after_return_ = false;
};

struct Layout {
  char separator = no_separator;
  std::size_t width = 1;
  TableSource source{};
  std::uint64_t first_line = 1;  ///< Rows that start before it hold no labels.
  std::size_t title_rows = 0;    ///< The rows before it that are neither blank nor the header.
  bool may_have_header = false;  ///< The first row of data is 0, 1, 2 and so on.
  bool is_named = false;         ///< The user or the header says that the column holds labels.
};

/// Finds the separator, the header and the label column from the start of a table. `is_all` says
/// that `start` is the whole table. Throws std::runtime_error if the column is ambiguous.
Layout find_layout(std::string_view start, bool is_all, const std::optional<std::string>& column);

}  // namespace cufault::labels
