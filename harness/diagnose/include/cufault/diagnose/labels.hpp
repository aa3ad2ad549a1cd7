#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace cufault::labels {

/// With more classes than this, labels are checked but not counted by class.
inline constexpr std::int64_t max_counted_classes = std::int64_t{1} << 22U;
/// Counts by class are reported only up to this number of classes.
inline constexpr std::int64_t max_listed_classes = 1024;
/// How many bad labels, values or classes a check gives as examples.
inline constexpr std::size_t max_examples = 10;

struct Options {
  std::int64_t classes = 1;
  std::optional<std::int64_t> ignore_index{};
  std::optional<std::string> column{};  ///< A table's column: its name, or its number from 1.
  std::optional<std::uint64_t> batch_size{};
};

struct ArraySource {
  std::string dtype{};
  std::vector<std::uint64_t> shape{};
  std::int64_t largest_exact = 0;  ///< The type holds every whole number from 0 to this.
};

struct TableSource {
  std::size_t column = 1;
  std::string name{};
  std::optional<std::uint64_t> header_line{};
};

using Source = std::variant<ArraySource, TableSource>;

/// Each label is in exactly one of these.
struct Counts {
  std::uint64_t valid = 0;
  std::uint64_t ignored = 0;
  std::uint64_t out_of_range = 0;
  std::uint64_t fractions = 0;
  std::uint64_t missing = 0;
  std::uint64_t other = 0;  ///< Text, infinities, and numbers that do not fit 64 bits.

  [[nodiscard]] std::uint64_t bad() const { return out_of_range + fractions + missing + other; }
  [[nodiscard]] std::uint64_t total() const { return valid + ignored + bad(); }
};

struct Range {
  std::int64_t min = 0;
  std::int64_t max = 0;
};

struct ValueCount {
  std::int64_t value = 0;
  std::uint64_t count = 0;
};

struct BadLabel {
  std::uint64_t position = 0;  ///< A table's line, or an array's element in row-major order.
  std::string value{};
};

/// The index, on each axis, of the element at a row-major position.
std::vector<std::uint64_t> index_at(std::uint64_t position, const ArraySource& array);

enum class CauseKind {
  one_based,
  too_few_classes,
  not_renumbered,
  stray_value,
  mask_pixels,
  not_ignored,
  plus_and_minus_one,
  shifted_down,
  narrow_type,
  missing_values,
  one_hot,
  multi_hot,
  probabilities,
  fractions,
};

constexpr auto names_of(CauseKind /*unused*/) {
  return std::to_array<std::string_view>(
      {"one_based", "too_few_classes", "not_renumbered", "stray_value", "mask_pixels",
       "not_ignored", "plus_and_minus_one", "shifted_down", "narrow_type", "missing_values",
       "one_hot", "multi_hot", "probabilities", "fractions"});
}

struct Cause {
  CauseKind kind = CauseKind::stray_value;
  std::string description{};
  std::string remedy{};
  std::string_view case_name{};  ///< The catalogue's case that reproduces it.
};

struct Warning {
  std::string description{};
  std::string_view case_name{};  ///< The catalogue's case that reproduces it, if one does.
};

/// The size of a set of classes, and its first members.
struct ClassSet {
  std::uint64_t count = 0;
  std::vector<std::int64_t> first{};

  void add(std::size_t number);
};

struct ClassUsage {
  std::vector<bool> present{};
  std::vector<std::uint64_t> counts{};  ///< Empty above max_listed_classes.
  ClassSet absent{};                    ///< Excludes the ignored label.
  std::uint64_t used = 0;
  ValueCount rarest{};
  ValueCount commonest{};
};

struct Batches {
  std::uint64_t count = 0;
  std::uint64_t last = 0;     ///< The rows of the last batch.
  std::uint64_t dropped = 0;  ///< The rows that dropping a partial batch loses.
  double dropped_percent = 0;
  std::uint64_t nearest_dividing_size = 0;  ///< In a tie, the smaller size.
};

/// Both numbers must be above 0.
Batches batches_of(std::uint64_t rows, std::uint64_t batch_size);

struct FileCheck {
  std::string path{};
  Source source{};
  std::uint64_t rows = 0;  ///< A table's rows, or the length of an array's first axis.
  Counts counts{};
  std::optional<Range> range{};         ///< Covers the integers that are not ignored.
  std::optional<ClassUsage> classes{};  ///< Set if classes were counted and any occurs.
  std::vector<ValueCount> out_of_range{};
  std::vector<BadLabel> bad_labels{};
  std::vector<Cause> causes{};
  std::optional<Batches> batches{};
  ClassSet lacks{};  ///< Classes that only other files have.
  std::vector<Warning> warnings{};
  int exit_code = 0;
};

/// Reads one file; "-" is standard input. Throws a CommandError that says why if it cannot be read,
/// or could be read in more than one way.
FileCheck check_file(const std::string& path, const Options& options);

struct DataSetCheck {
  Options options{};
  std::vector<FileCheck> files{};
  std::string headline{};
  int exit_code = 0;
};

/// Compares the files' classes, and concludes.
DataSetCheck check_together(std::vector<FileCheck> files, const Options& options);

std::string labels_text(const DataSetCheck& check);
std::string labels_json(const DataSetCheck& check);

}  // namespace cufault::labels
