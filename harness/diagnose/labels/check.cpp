#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/labels.hpp>

#include "tally.hpp"

namespace cufault::labels {
namespace {

std::uint64_t nearest_divisor(std::uint64_t number, std::uint64_t target) {
  const auto distance = [target](std::uint64_t divisor) {
    return std::pair(std::max(divisor, target) - std::min(divisor, target), divisor);
  };
  std::uint64_t nearest = 1;
  for (std::uint64_t divisor = 1; divisor <= number / divisor; ++divisor) {
    if (number % divisor == 0) {
      nearest = std::ranges::min({nearest, divisor, number / divisor}, {}, distance);
    }
  }
  return nearest;
}

void refuse_other_formats(InputFile& file) {
  constexpr auto formats = std::to_array<std::array<std::string_view, 2>>({
      {"PK\x03\x04", "a zip archive, as .npz, .xlsx and .pt files are"},
      {"\xD0\xCF\x11\xE0", "an Excel workbook"},
      {"PAR1", "Parquet"},
      {"ARROW1", "Arrow"},
      {"\x89HDF", "HDF5"},
      {"\x89PNG", "a PNG image"},
      {"\xFF\xD8\xFF", "a JPEG image"},
      {"\x80\x02", "a Python pickle"},
      {"\x80\x03", "a Python pickle"},
      {"\x80\x04", "a Python pickle"},
      {"\x80\x05", "a Python pickle"},
      {"{\"", "JSON"},
      {"[{", "JSON"},
  });
  for (const auto& [magic, name] : formats) {
    if (file.peek(magic.size()) == magic) {
      throw std::runtime_error(
          concat("it is ", name, "; save the labels alone, with numpy.save or as CSV"));
    }
  }
  if (const auto compression = compression_of(file)) {
    throw std::runtime_error(
        concat("it is compressed; pipe it through ", *compression, " -dc, and give - as the file"));
  }
}

ReadResult read_labels(const std::string& path, const Options& options, Tally& tally) {
  try {
    InputFile file(path);
    if (file.peek(npy_magic.size()) == npy_magic) {
      return read_array(file, tally);
    }
    refuse_other_formats(file);
    if (path.ends_with(".npy") && !file.peek(1).empty()) {
      throw std::runtime_error("it does not start as a .npy file does; write it with numpy.save");
    }
    return read_table(file, options.column, tally);
  } catch (const std::runtime_error& error) {
    throw CommandError(exit_code::usage, concat(path == "-" ? "standard input" : "'" + path + "'",
                                                ": ", error.what()));
  }
}

std::vector<ValueCount> commonest_outside(const Tally& tally) {
  std::vector<ValueCount> values;
  for (const auto& [value, count] : tally.outside()) {
    values.push_back({value, count});
  }
  std::ranges::sort(values, [](const ValueCount& one, const ValueCount& other) {
    return one.count != other.count ? one.count > other.count : one.value < other.value;
  });
  values.resize(std::min(values.size(), max_examples));
  return values;
}

void add_warnings(FileCheck& file, const Options& options) {
  if (options.classes > max_counted_classes) {
    file.warnings.push_back(
        {concat("Above ", max_counted_classes, " classes, they are not counted or compared.")});
  }
  if (file.counts.ignored > 0 && file.counts.ignored == file.counts.total()) {
    file.warnings.push_back(
        {"Every label is ignored, so a mean loss is 0 / 0.", "batches/mean_of_empty_batch"});
  }
  if (file.batches && file.batches->dropped == 1) {
    file.warnings.push_back(
        {"A last batch of one can break batch norm.", "batches/last_batch_of_one"});
  }
}

void find_lacking_classes(std::vector<FileCheck>& files) {
  std::vector<bool> in_any;
  for (const FileCheck& file : files) {
    if (file.classes) {
      const std::vector<bool>& present = file.classes->present;
      in_any.resize(present.size());
      for (std::size_t number = 0; number < present.size(); ++number) {
        in_any[number] = in_any[number] || present[number];
      }
    }
  }
  for (FileCheck& file : files) {
    const std::vector<bool>& present = file.classes ? file.classes->present : in_any;
    for (std::size_t number = 0; number < in_any.size(); ++number) {
      if (in_any[number] && !present[number]) {
        file.lacks.add(number);
      }
    }
  }
}

std::string headline_of(const DataSetCheck& check) {
  const auto files = count_of(check.files.size(), "file");
  const auto alike = std::ranges::count(check.files, check.exit_code, &FileCheck::exit_code);
  if (check.exit_code == exit_code::finding) {
    return concat("NOT OK: the labels of ", alike, " of ", files, " do not fit classes 0..",
                  check.options.classes - 1);
  }
  if (check.exit_code == exit_code::nothing_tested) {
    return concat("EMPTY: no label to train on in ", alike, " of ", files);
  }
  return concat("OK: the labels of ", files, " fit classes 0..", check.options.classes - 1);
}

}  // namespace

Batches batches_of(std::uint64_t rows, std::uint64_t batch_size) {
  const std::uint64_t rest = rows % batch_size;
  return {.count = (rows / batch_size) + (rest > 0 ? 1 : 0),
          .last = rest > 0 ? rest : batch_size,
          .dropped = rest,
          .dropped_percent = 100 * static_cast<double>(rest) / static_cast<double>(rows),
          .nearest_dividing_size = nearest_divisor(rows, batch_size)};
}

FileCheck check_file(const std::string& path, const Options& options) {
  Tally tally(options);
  const ReadResult result = read_labels(path, options, tally);
  FileCheck file{.path = path,
                 .source = result.source,
                 .rows = result.rows,
                 .counts = tally.counts(),
                 .range = tally.range(),
                 .classes = tally.class_usage(),
                 .out_of_range = commonest_outside(tally),
                 .bad_labels = tally.bad_labels(),
                 .causes = likely_causes(tally, result.source, options),
                 .warnings = result.warnings};
  if (options.batch_size && file.counts.total() > 0) {
    file.batches = batches_of(file.rows, *options.batch_size);
  }
  add_warnings(file, options);
  if (file.counts.bad() > 0 || !file.causes.empty()) {
    file.exit_code = exit_code::finding;
  } else if (file.counts.valid == 0) {
    file.exit_code = exit_code::nothing_tested;
  }
  return file;
}

DataSetCheck check_together(std::vector<FileCheck> files, const Options& options) {
  find_lacking_classes(files);
  DataSetCheck check{.options = options, .files = std::move(files)};
  check.exit_code = check.files.empty() ? exit_code::nothing_tested : exit_code::ok;
  for (const FileCheck& file : check.files) {
    check.exit_code = exit_code::worse(check.exit_code, file.exit_code);
  }
  check.headline = headline_of(check);
  return check;
}

}  // namespace cufault::labels
