// Reads Parquet and Arrow through pyarrow, which is far larger than cufault.

#include <chrono>
#include <exception>
#include <functional>
#include <stdexcept>
#include <utility>

#include <cufault/base/names.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/system/host.hpp>
#include <cufault/system/process.hpp>
#include <cufault/system/toolkit.hpp>

#include "column.hpp"
#include "keys.hpp"
#include "readers.hpp"
#include "values.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_python_error = 2000;

std::string find_python(std::map<std::string, std::string> environment) {
  const std::string& chosen = environment["CUFAULT_PYTHON"];
  std::string python =
      chosen.empty() ? find_program("python3", environment["PATH"]).string() : chosen;
  if (python.empty()) {
    throw std::runtime_error(
        "reading it needs Python and pyarrow, and PATH has no python3; install Python, and then "
        "run: python3 -m pip install pyarrow");
  }
  return python;
}

/// Runs arrow_labels.py, and visits each row of the CSV that it prints.
void for_each_printed_row(const std::vector<std::string>& arguments,
                          const std::function<void(const Row&)>& visit) {
  ProcessSpec spec{.environment = own_environment(), .timeout = std::chrono::days(7)};
  spec.arguments = {find_python(spec.environment), installed_file("arrow_labels.py")};
  spec.arguments.insert(spec.arguments.end(), arguments.begin(), arguments.end());
  RowSplitter splitter(',');
  std::string errors;
  spec.on_errors = append_up_to(max_python_error, errors);
  spec.on_output = [&](std::string_view bytes) {
    while (splitter.take(bytes)) {
      visit(splitter.row());
    }
  };
  const ProcessEnd end = run_process(spec, StopFlag());
  if (end.status != ProcessStatus::exited || end.code != 0) {
    throw std::runtime_error(errors.empty() ? concat(spec.arguments.front(), " ", describe(end))
                                            : one_line(errors.substr(0, errors.size() - 1)));
  }
}

std::size_t choose_column(const std::vector<Key>& columns, const RequestedColumn& wanted) {
  const std::size_t number = parse_number<std::size_t>(wanted.value_or("")).value_or(0);
  if (number >= 1 && number <= columns.size()) {
    return number - 1;
  }
  const bool is_only_column = !wanted && columns.size() == 1 && columns.front().is_numeric;
  return is_only_column ? 0 : choose_key(columns, wanted, "column");
}

}  // namespace

Reading read_with_pyarrow(const std::string& path, Format format, const Options& options) {
  const std::string kind(name_of(format));
  std::vector<Key> columns;
  for_each_printed_row({kind, path}, [&](const Row& row) {
    columns.push_back({std::string(field_at(row, 0)), field_at(row, 1) == "numeric"});
  });
  const std::size_t column = choose_column(columns, options.column);

  TextValues values(options, /*is_typed=*/true);
  std::uint64_t rows = 0;
  for_each_printed_row({kind, path, std::to_string(column)}, [&](const Row& row) {
    rows = parse_number<std::uint64_t>(field_at(row, 0)).value_or(0);
    if (row.width > 1) {
      values.add(field_at(row, 1), rows);
    }
  });
  values.settle();
  values.refuse_lists();
  Source source{.format = format,
                .description = concat(format == Format::parquet ? "Parquet" : "Arrow", ", column ",
                                      in_quotes(columns[column].name))};
  return {.source = std::move(source), .tally = std::move(values.tally()), .rows = rows};
}

}  // namespace cufault::labels
