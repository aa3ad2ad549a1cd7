#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/labels.hpp>
#include <cufault/diagnose/labels_rows.hpp>

// Finds a table's separator, its header and the column that holds the labels.

namespace cufault::labels {

using Columns = std::vector<std::size_t>;
using Wanted = std::optional<std::string>;

bool is_number(std::string_view field);

/// Empty beyond the row's end.
std::string_view field_at(const Row& row, std::size_t column);

template <class Predicate>
Columns columns_where(std::size_t width, Predicate predicate) {
  Columns columns;
  for (std::size_t column = 0; column < width; ++column) {
    if (predicate(column)) {
      columns.push_back(column);
    }
  }
  return columns;
}

/// The columns to which `row` gives the wanted name or, if none is wanted, a usual one.
Columns named_columns(const Row& row, const Wanted& wanted);

/// The first rows of a table whose separator and header are known.
struct Table {
  const Row* header = nullptr;
  std::span<const Row> data;
  std::size_t width = 1;
  bool is_named = false;  ///< The header has the label column's name.
  bool may_have_decimal_commas = false;

  [[nodiscard]] std::string_view name_at(std::size_t column) const {
    return header != nullptr ? field_at(*header, column) : "";
  }

  template <class Predicate>
  [[nodiscard]] bool any_field(std::size_t column, Predicate predicate) const {
    return std::ranges::any_of(data,
                               [&](const Row& row) { return predicate(field_at(row, column)); });
  }
};

/// Returns the column, from 0. Throws std::runtime_error if the choice is ambiguous.
std::size_t choose_column(const Table& table, const Wanted& wanted);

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
