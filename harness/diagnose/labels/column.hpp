#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table.hpp"

// Chooses the column of a table that holds the labels.

namespace cufault::labels {

using Columns = std::vector<std::size_t>;
using RequestedColumn = std::optional<std::string>;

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

/// The first rows of a table whose separator and header are known.
struct Table {
  const Row* header = nullptr;
  std::span<const Row> data;
  std::size_t width = 1;
  bool is_named = false;     ///< The header has the label column's name.
  bool is_numbered = false;  ///< The header is pandas's 0, 1, 2 and so on, which names nothing.
  bool may_have_decimal_commas = false;

  [[nodiscard]] std::string_view name_at(std::size_t column) const;

  template <class Predicate>
  [[nodiscard]] bool any_field(std::size_t column, Predicate predicate) const {
    return std::ranges::any_of(data,
                               [&](const Row& row) { return predicate(field_at(row, column)); });
  }
};

/// The columns to which `row` gives the wanted name or, if none is wanted, a usual one.
Columns named_columns(const Row& row, const RequestedColumn& wanted);

std::size_t wanted_column(const Table& table, const std::string& wanted);

std::size_t likely_column(const Table& table);

}  // namespace cufault::labels
