#include <algorithm>
#include <stdexcept>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>

#include "causes.hpp"
#include "npy_header.hpp"
#include "readers.hpp"

namespace cufault::labels {
namespace {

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

Reading read_labels(const std::string& path, const Options& options, Tally& tally) {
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
    return std::pair(other.count, one.value) < std::pair(one.count, other.value);
  });
  return {values.begin(),
          values.begin() + std::min(std::ssize(values), std::ptrdiff_t{max_examples})};
}

void add_warnings(FileCheck& file, const Reading& reading, const Options& options) {
  for (const std::string& description : reading.warnings) {
    file.warnings.push_back({description});
  }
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

SomeClasses difference(const std::vector<bool>& all, const std::vector<bool>& present) {
  SomeClasses lacking;
  for (std::size_t number = 0; number < all.size(); ++number) {
    if (all[number] && !present[number]) {
      lacking.add(number);
    }
  }
  return lacking;
}

void find_lacking_classes(std::vector<FileCheck>& files) {
  std::vector<bool> in_any;
  for (const FileCheck& file : files) {
    if (!file.classes) {
      continue;
    }
    const std::vector<bool>& present = file.classes->present;
    in_any.resize(present.size());
    for (std::size_t number = 0; number < present.size(); ++number) {
      in_any[number] = in_any[number] || present[number];
    }
  }
  for (FileCheck& file : files) {
    if (file.classes) {
      file.lacks = difference(in_any, file.classes->present);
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

FileCheck check_file(const std::string& path, const Options& options) {
  Tally tally(options);
  const Reading reading = read_labels(path, options, tally);
  FileCheck file{.path = path,
                 .source = reading.source,
                 .rows = reading.rows,
                 .counts = tally.counts(),
                 .range = tally.range(),
                 .classes = tally.class_use(),
                 .out_of_range = commonest_outside(tally),
                 .offences = tally.offences(),
                 .causes = likely_causes(tally, reading.source, options)};
  if (options.batch_size && file.counts.total() > 0) {
    file.batches = batches_of(file.rows, *options.batch_size);
  }
  add_warnings(file, reading, options);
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
