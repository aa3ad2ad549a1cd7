#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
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
  /// A table's column, by its name or its number from 1; a key of JSON; or an array of a .npz file.
  std::optional<std::string> column{};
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

enum class Format { npy, png, table, yolo, libsvm, conll, json, coco, parquet, arrow, class_list };

constexpr auto names_of(Format /*unused*/) {
  return std::to_array<std::string_view>({"npy", "png", "table", "yolo", "libsvm", "conll", "json",
                                          "coco", "parquet", "arrow", "class_list"});
}

/// How a file was read.
struct Source {
  Format format = Format::table;
  std::string description{};
  std::optional<ArraySource> array{};
  std::optional<TableSource> table{};
};

/// Files that were read alike, or skipped for one reason.
struct FileGroup {
  std::string description{};
  std::string first{};
  std::uint64_t count = 0;
};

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

struct NameCount {
  std::string name{};
  std::uint64_t count = 0;
};

struct BadLabel {
  /// A line of text, from 1; or from 0, an array's element in row-major order or a row of Arrow.
  std::uint64_t position = 0;
  std::string value{};
  std::string key{};  ///< Where it is in a JSON value, as "annotations[3].category_id".
  std::optional<std::vector<std::uint64_t>> index{};  ///< Set if the position is not a line.
  std::string file{};
};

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
  misspelt_name,
};

constexpr auto names_of(CauseKind /*unused*/) {
  return std::to_array<std::string_view>(
      {"one_based", "too_few_classes", "not_renumbered", "stray_value", "mask_pixels",
       "not_ignored", "plus_and_minus_one", "shifted_down", "narrow_type", "missing_values",
       "one_hot", "multi_hot", "probabilities", "fractions", "misspelt_name"});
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

/// The labels of a file, a folder or an archive; or of the whole data set.
struct FileCheck {
  std::string path{};
  std::optional<Source> source{};  ///< Set if it is one file.
  std::vector<FileGroup> read{};
  std::vector<FileGroup> skipped{};
  std::uint64_t files = 0;        ///< How many were read for labels.
  std::uint64_t bad_files = 0;    ///< How many of those have labels that do not fit.
  std::uint64_t empty_files = 0;  ///< How many should have a label to train on, and have none.
  std::uint64_t rows = 0;         ///< The samples.
  Counts counts{};
  std::optional<Range> range{};         ///< Covers the integers that are not ignored.
  std::optional<ClassUsage> classes{};  ///< Set if class numbers were counted and any occurs.
  std::uint64_t name_count = 0;         ///< How many different class names occur.
  std::vector<NameCount> names{};       ///< The commonest first, up to max_listed_classes.
  std::vector<ValueCount> out_of_range{};
  std::vector<BadLabel> bad_labels{};
  std::optional<Batches> batches{};
  ClassSet lacks{};  ///< Classes that only other files have.
  std::vector<Warning> warnings{};
  int exit_code = 0;
};

struct DataSetCheck {
  Options options{};
  std::vector<FileCheck> files{};  ///< One for each path.
  FileCheck together{};
  std::vector<Cause> causes{};  ///< Of all the files together, since one may mislead.
  std::string headline{};
  int exit_code = 0;
};

/// Reads files, folders and archives as one data set; "-" is standard input. Throws a CommandError
/// that says why if a file cannot be read, or could be read in more than one way.
DataSetCheck check_labels(const std::vector<std::string>& paths, const Options& options);

std::string labels_text(const DataSetCheck& check);
std::string labels_json(const DataSetCheck& check);

}  // namespace cufault::labels
