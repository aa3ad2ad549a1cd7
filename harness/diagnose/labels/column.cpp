#include "column.hpp"

#include <set>
#include <stdexcept>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "keys.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_columns_named = 8;

std::string describe(const Table& table, const Columns& columns) {
  std::vector<std::string> names;
  for (const std::size_t column : columns) {
    names.push_back(concat(column + 1, " ", in_quotes(table.name_at(column))));
  }
  return first_few(names, max_columns_named);
}

std::string describe_all(const Table& table) {
  if (table.header == nullptr) {
    return concat("it has ", count_of(table.width, "column"), " and no header");
  }
  return concat("the header on line ", table.header->line, " has ",
                describe(table, columns_where(table.width, [](std::size_t) { return true; })));
}

/// Whether the column is pandas's index, or the empty one after a trailing separator.
bool is_index_or_empty(const Table& table, std::size_t column) {
  const std::string_view name = table.name_at(column);
  return name.starts_with("Unnamed: ") ||
         (table.header != nullptr && column == 0 && name.empty()) ||
         (name.empty() && !table.any_field(column, [](auto field) { return !field.empty(); }));
}

std::string_view other_remedy(const Table& table) {
  if (table.header == nullptr && table.data.size() == 1) {
    return ", or put each label on a line of its own";
  }
  return table.header == nullptr && table.may_have_decimal_commas
             ? ", or add a first line 'label' if the commas are decimal"
             : "";
}

bool repeats_values(const Table& table, std::size_t column) {
  std::set<std::string_view> values;
  for (const Row& row : table.data) {
    values.insert(field_at(row, column));
  }
  return values.size() < table.data.size();
}

}  // namespace

std::string_view field_at(const Row& row, std::size_t column) {
  return column < row.fields.size() ? std::string_view(row.fields[column]) : "";
}

std::string_view Table::name_at(std::size_t column) const {
  return header != nullptr ? field_at(*header, column) : "";
}

Columns named_columns(const Row& row, const RequestedColumn& wanted) {
  return label_keys(row.fields, wanted);
}

std::size_t wanted_column(const Table& table, const std::string& wanted) {
  const bool has_names = table.header != nullptr && (!table.is_numbered || wanted == "0");
  const Columns named = has_names ? named_columns(*table.header, wanted) : Columns{};
  if (named.size() > 1) {
    throw std::runtime_error(
        concat("columns ", describe(table, named), " have one name; give --column its number"));
  }
  if (named.size() == 1) {
    return named.front();
  }
  const std::size_t number = parse_number<std::size_t>(wanted).value_or(0);
  if (number < 1 || number > table.width) {
    throw std::runtime_error(concat("it has no column ", in_quotes(wanted), ": ",
                                    describe_all(table),
                                    "; --column takes a name, or a number from 1"));
  }
  return number - 1;
}

std::size_t likely_column(const Table& table) {
  const bool has_header = table.header != nullptr && !table.is_numbered;
  Columns candidates = has_header && table.is_named
                           ? named_columns(*table.header, {})
                           : columns_where(table.width, [&](std::size_t column) {
                               return table.width == 1 || !is_index_or_empty(table, column);
                             });
  if (candidates.size() == 1) {
    return candidates.front();
  }
  Columns numeric = candidates;
  std::erase_if(numeric, [&](std::size_t column) { return !table.any_field(column, is_number); });
  // A class's name beside its number; or a list of files, each followed by its class.
  if (numeric.size() == 1 &&
      (table.is_named || (!has_header && numeric.back() == candidates.back()))) {
    return numeric.front();
  }
  // A list of files, each followed by its class's name.
  if (!table.is_named && numeric.empty() && table.width == 2 && !repeats_values(table, 0) &&
      repeats_values(table, 1)) {
    return 1;
  }
  if (table.is_named) {
    throw std::runtime_error(concat("each of columns ", describe(table, candidates),
                                    " may hold the labels; choose one with --column"));
  }
  throw std::runtime_error(concat("the labels' column is ambiguous: ", describe_all(table),
                                  "; choose one with --column", other_remedy(table)));
}

}  // namespace cufault::labels
