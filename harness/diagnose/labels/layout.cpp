// Finds a table's separator and its header.

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "column.hpp"
#include "table.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_sampled_rows = 200;
constexpr std::size_t max_title_rows = 30;

/// If two separators fit equally well, the earlier wins: 1;3,0 has a decimal comma.
constexpr std::array separators{no_separator, '\t', ';', '|', ',', ' '};

bool has_number(const Row& row) { return std::ranges::any_of(row.fields, is_number); }

/// pandas heads columns that have no names with 0, 1, 2 and so on.
bool counts_from_zero(std::span<const std::string> fields) {
  return columns_where(fields.size(),
                       [&](std::size_t column) { return fields[column] != std::to_string(column); })
      .empty();
}

/// Whether the first row is those numbers, and cannot be data: the empty name of pandas's index is
/// before them, or there are many, or a column under them has no integer.
bool starts_with_numbered_header(std::span<const Row> rows) {
  const Row& row = rows.front();
  if (row.width > 1 && row.fields.front().empty()) {
    return counts_from_zero(std::span(row.fields).subspan(1));
  }
  const auto has_no_integer = [&](std::size_t column) {
    return std::ranges::none_of(rows.subspan(1), [&](const Row& below) {
      return parse_number<std::int64_t>(field_at(below, column)).has_value();
    });
  };
  return rows.size() > 1 && counts_from_zero(row.fields) &&
         (row.width > 4 || !columns_where(row.width, has_no_integer).empty());
}

Row tidied(Row row, char separator) {
  for (std::string& field : row.fields) {
    field = std::string(trimmed(field));
  }
  // numpy.savetxt puts "# " before its header, which is not a column.
  if (separator == ' ' && row.filled > 1 && row.fields.front() == "#") {
    row.fields.erase(row.fields.begin());
    --row.width;
    --row.filled;
  }
  return row;
}

/// The start of a table, as one separator splits it.
class Sample {
 public:
  Sample(std::string_view text, bool is_all, char separator, std::uint64_t first_line,
         const RequestedColumn& wanted)
      : separator_(separator) {
    split(text, is_all, first_line);
    measure();
    // A number is a name only in a row that is known to be the header.
    header_ = wanted && is_number(*wanted) ? find_named_header({}) : find_named_header(wanted);
    is_named_ = header_.has_value();
    if (!header_) {
      header_ = find_other_header();
    }
  }

  /// Greater for the separator that the table is more likely to have.
  [[nodiscard]] auto fit() const {
    const bool splits = width_ > 1;
    if (!splits && separator_ != no_separator) {
      return std::tuple(false, std::size_t{0}, std::size_t{0});
    }
    return std::tuple(splits ? is_named_ : has_decimal_commas(), rows_with_numbers_,
                      splits || is_named_ ? rows_of_width_ : 0);
  }

  [[nodiscard]] bool empty() const { return rows_.empty(); }

  [[nodiscard]] Layout layout(const RequestedColumn& wanted) const {
    const std::size_t column = wanted ? wanted_column(table(), *wanted) : likely_column(table());
    Layout layout{.separator = separator_,
                  .width = table().width,
                  .source = {.column = column + 1},
                  .is_named = is_named_ || wanted.has_value()};
    if (header_) {
      const Row& header = rows_[*header_];
      layout.source.name = field_at(header, column);
      layout.source.header_line = header.line;
      layout.first_line = header.line + 1;
      layout.title_rows = *header_;
    } else {
      layout.first_line = rows_[first_row()].line;
      layout.title_rows = first_row();
      layout.may_have_header = counts_from_zero(rows_[first_row()].fields);
    }
    return layout;
  }

 private:
  void split(std::string_view text, bool is_all, std::uint64_t first_line) {
    RowSplitter splitter(separator_);
    while (rows_.size() < max_sampled_rows &&
           (splitter.take(text) || (is_all && splitter.finish()))) {
      if (splitter.row().line >= first_line && !splitter.row().is_blank()) {
        rows_.push_back(tidied(splitter.row(), separator_));
      }
    }
  }

  /// One word above "3,0" is a header over decimal commas. Above "3,7" it may be a title.
  [[nodiscard]] bool has_decimal_commas() const {
    const auto has_comma = [](std::string_view field) {
      return field.find(',') != std::string_view::npos;
    };
    if (!header_ || has_comma(table().name_at(0)) || !table().any_field(0, has_comma)) {
      return false;
    }
    if (is_named_) {
      return !is_word(rows_[first_row()].fields.front());
    }
    return !table().any_field(0, [](std::string_view field) {
      return is_word(field) || parse_label(field).kind == Label::Kind::fraction;
    });
  }

  [[nodiscard]] bool starts_paragraph(std::size_t index) const {
    return index > 0 && !rows_[index - 1].spans_lines &&
           rows_[index].line > rows_[index - 1].line + 1;
  }

  /// Spaces also occur inside names, so a header that they split must match the row under it.
  [[nodiscard]] bool may_be_header(std::size_t index) const {
    return (rows_[index].width > 1) == (width_ > 1) &&
           (separator_ != ' ' || index + 1 == rows_.size() ||
            rows_[index].filled == rows_[index + 1].filled);
  }

  /// Whether a row above this one has a label in `column`. "Year, 2024" over a gap has none.
  [[nodiscard]] bool has_data_above(std::size_t index, std::size_t column) const {
    return std::ranges::any_of(std::span(rows_).first(index), [&](const Row& above) {
      const bool is_title = starts_paragraph(index) && is_word(above.fields.front());
      return !is_title && above.width == rows_[index].width && is_number(field_at(above, column));
    });
  }

  /// The table's width is the commonest among rows with a number, which few titles have.
  void measure() {
    std::map<std::size_t, std::pair<std::size_t, std::size_t>> votes;
    for (const Row& row : rows_) {
      votes[row.width].first += has_number(row) ? 1U : 0U;
      ++votes[row.width].second;
    }
    for (const auto& [width, count] : votes) {
      if (count >= std::pair(rows_with_numbers_, rows_of_width_)) {
        width_ = width;
        std::tie(rows_with_numbers_, rows_of_width_) = count;
      }
    }
  }

  /// The first row that has the name, unless a later one above the labels is more like a header:
  /// a title may have the name too.
  [[nodiscard]] std::optional<std::size_t> find_named_header(const RequestedColumn& wanted) const {
    std::optional<std::size_t> header;
    std::size_t column = 0;
    for (std::size_t index = 0; index < std::min(rows_.size(), max_title_rows + 1); ++index) {
      const Row& row = rows_[index];
      if (header && is_number(field_at(row, column))) {
        break;
      }
      const Columns named = named_columns(row, wanted);
      if (!named.empty() && may_be_header(index) && !has_data_above(index, named.front()) &&
          (!header || width_ == 1 || starts_paragraph(index) ||
           row.filled > rows_[*header].filled)) {
        header = index;
        column = named.front();
      }
    }
    return header;
  }

  /// The first row that must be data: it has a number, or is a lone NaN or the like.
  [[nodiscard]] std::size_t first_certain_row() const {
    const auto found = std::ranges::find_if(rows_, [&](const Row& row) {
      return width_ > 1 ? row.width > 1 && has_number(row) : !is_word(row.fields.front());
    });
    const auto index = static_cast<std::size_t>(found - rows_.begin());
    return index < rows_.size() && index <= max_title_rows ? index : 0;
  }

  /// In a table of paths and class names, no number shows where the data starts.
  [[nodiscard]] bool heads_a_column_of_paths() const {
    const auto has_path = [](const Row& row) {
      return row.fields.front().find_first_of("0123456789./") != std::string::npos;
    };
    return width_ > 1 && rows_.size() > 2 && rows_with_numbers_ == 0 && !has_path(rows_.front()) &&
           std::ranges::all_of(std::span(rows_).subspan(1), has_path);
  }

  /// Among the text rows above the data, the first of the last paragraph. A later row could be data
  /// with a word as its label, which must not be skipped.
  [[nodiscard]] std::optional<std::size_t> find_other_header() const {
    const std::size_t data = first_certain_row();
    if (data < rows_.size() && starts_with_numbered_header(std::span(rows_).subspan(data))) {
      return data;
    }
    if (rows_.size() == 1 && std::ranges::all_of(rows_.front().fields, is_word)) {
      return 0;
    }
    if (data == 0 && heads_a_column_of_paths()) {
      return 0;
    }
    std::optional<std::size_t> header;
    for (std::size_t index = 0; index < data; ++index) {
      const Row& row = rows_[index];
      const bool is_comment = row.fields.front().starts_with('#') && index + 1 < data;
      const auto words = static_cast<std::size_t>(std::ranges::count_if(row.fields, is_word));
      const std::size_t unnamed = row.fields.front().empty() ? 1 : 0;
      if (!is_comment && words + unnamed >= rows_[data].filled && may_be_header(index) &&
          (!header || starts_paragraph(index))) {
        header = index;
      }
    }
    return header;
  }

  /// The first row of data. Without a header, only what cannot be a row of the table is above it.
  [[nodiscard]] std::size_t first_row() const {
    if (header_) {
      return *header_ + 1;
    }
    const std::size_t data = first_certain_row();
    std::size_t index = 0;
    while (index < data && (rows_[index].width < width_ ||
                            (rows_[index].filled < width_ && starts_paragraph(index + 1)))) {
      ++index;
    }
    return index;
  }

  [[nodiscard]] Table table() const {
    return {
        .header = header_ ? &rows_[*header_] : nullptr,
        .data = std::span(rows_).subspan(first_row()),
        .width = header_ ? rows_[*header_].width : width_,
        .is_named = is_named_,
        .is_numbered = header_ && starts_with_numbered_header(std::span(rows_).subspan(*header_)),
        .may_have_decimal_commas = separator_ == ',' && width_ == 2};
  }

  char separator_;
  std::vector<Row> rows_;  ///< Without blank rows.
  std::size_t width_ = 1;
  std::size_t rows_of_width_ = 0;
  std::size_t rows_with_numbers_ = 0;  ///< Among the rows of that width.
  std::optional<std::size_t> header_;
  bool is_named_ = false;  ///< The header has the label column's name.
};

/// Excel's first line "sep=;".
std::optional<char> declared_separator(std::string_view text) {
  static const RE2 line(R"re((?i)^"?sep=([^\r\n])"?(?:[\r\n]|$))re", RE2::Latin1);
  char separator = 0;
  return RE2::PartialMatch({text.data(), text.size()}, line, &separator) ? std::optional(separator)
                                                                         : std::nullopt;
}

}  // namespace

Layout find_layout(std::string_view start, bool is_all, const std::optional<std::string>& column) {
  const std::optional<char> declared = declared_separator(start);
  const std::uint64_t first_line = declared ? 2 : 1;
  Sample best(start, is_all, declared.value_or(separators.front()), first_line, column);
  for (const char separator : std::span(separators).subspan(declared ? separators.size() : 1)) {
    Sample other(start, is_all, separator, first_line, column);
    if (other.fit() > best.fit()) {
      best = std::move(other);
    }
  }
  if (!best.empty()) {
    return best.layout(column);
  }
  if (!is_all) {
    throw std::runtime_error(
        "no row ends in its first MiB: each label needs a line of its own, and each quote its end");
  }
  return {.first_line = first_line};
}

}  // namespace cufault::labels
