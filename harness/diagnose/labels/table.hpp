#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tally.hpp"

// Reads a table of text: its rows, its fields and its layout.

namespace cufault::labels {

/// No label is this long. A longer field is truncated.
inline constexpr std::size_t max_field_length = 256;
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
class RowSplitter {
 public:
  /// With `only`, a row keeps just that field, so memory does not grow with the row.
  explicit RowSplitter(char separator, std::optional<std::size_t> only = std::nullopt)
      : separator_(separator), only_(only) {}

  /// Takes text from the front of `text` until a row is complete. False if the text ran out first.
  bool take(std::string_view& text);

  /// Ends the text. True if that completes a row.
  bool finish();

  /// The row that was just completed.
  [[nodiscard]] const Row& row() const { return row_; }

 private:
  enum class State { between_rows, before_field, bare, quoted, after_quote, after_quoted_field };

  void start_row();
  void start_field();
  void keep(std::string_view text);
  void take_plain_run(std::string_view& text);
  bool step(char letter);
  void step_in_field(char letter);

  char separator_;
  std::optional<std::size_t> only_;
  Row row_;
  State state_ = State::between_rows;
  std::uint64_t line_ = 1;
  std::uint64_t field_line_ = 1;
  bool keeping_ = false;
  bool after_return_ = false;
};

/// Removes surrounding spaces, no-break spaces included.
std::string_view trimmed(std::string_view field);

std::string lower_case(std::string_view text);

/// Reads a trimmed field: 3, +3, 3.0, 3,0, 3e0, True, NA and so on.
Label parse_label(std::string_view field);

/// Whether the field looks like 1,000 or 12.345, whose separator may or may not be decimal.
bool may_have_thousands_separator(std::string_view field);

/// The layout is inferred from this many bytes at the start of the table.
inline constexpr std::size_t layout_sample_size = std::size_t{1} << 20U;

struct Layout {
  char separator = no_separator;
  std::size_t width = 1;
  TableSource source{};
  std::uint64_t first_line = 1;  ///< Rows that start before it hold no labels.
  std::size_t title_rows = 0;    ///< The rows before it that are neither blank nor the header.
  bool may_have_header = false;  ///< The first row of data is 0, 1, 2 and so on.
};

/// Finds the separator, the header and the label column from the start of a table. `is_all` says
/// that `start` is the whole table. Throws std::runtime_error if the column is ambiguous.
Layout find_layout(std::string_view start, bool is_all, const std::optional<std::string>& column);

}  // namespace cufault::labels
