#include "part.hpp"

#include <algorithm>
#include <utility>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>

namespace cufault::labels {
namespace {

/// A mask has a bad label at many places, which would hide the other masks that have one.
constexpr std::size_t max_examples_of_a_mask = 2;

std::vector<std::uint64_t> index_at(std::uint64_t position, const ArraySource& array) {
  std::vector<std::uint64_t> index(array.shape.size());
  for (std::size_t axis = index.size(); axis-- > 0; position /= array.shape[axis]) {
    index[axis] = position % array.shape[axis];
  }
  return index;
}

/// The last of many groups takes the rest.
void add_group(std::vector<FileGroup>& groups, const FileGroup& added) {
  const auto found = std::ranges::find(groups, added.description, &FileGroup::description);
  if (found != groups.end()) {
    found->count += added.count;
  } else if (groups.size() < max_examples) {
    groups.push_back(added);
  } else {
    groups.back().description = "other forms";
    groups.back().count += added.count;
  }
}

}  // namespace

Part::Part(Reading reading, const std::string& name, bool is_named, const Options& options)
    : tally(options), evidence(evidence_of(reading, options)) {
  const Source& source = reading.source;
  const Format format = source.format;
  tally = std::move(reading.tally);
  tally.locate([&](BadLabel& bad) {
    bad.file = name;
    if (source.array) {
      bad.index = index_at(bad.position, *source.array);
    } else if (format == Format::parquet || format == Format::arrow) {
      bad.index = {{bad.position}};
    }
  });
  const Counts& counts = tally.counts();
  const bool is_sample = format == Format::yolo || format == Format::png || reading.is_background ||
                         (format == Format::table && reading.needs_yolo);
  // A whole mask may be ignored.
  const bool may_be_empty = is_sample || format == Format::class_list ||
                            (!is_named && evidence.has_axes && counts.total() > 0);
  check.source = source;
  check.read.push_back({source.description, name, 1});
  check.files = format == Format::class_list ? 0 : 1;
  check.bad_files = counts.bad() > 0 || evidence.shows_a_mistake() ? 1 : 0;
  check.empty_files = counts.valid == 0 && counts.bad() == 0 && !may_be_empty ? 1 : 0;
  check.rows = is_sample ? 1 : reading.rows;
  check.warnings = std::move(reading.warnings);
  if (check.empty_files > 0 && !is_named) {
    check.warnings.push_back({"It has no label to train on."});
  }
  for (Warning& warning : check.warnings) {
    warning.description.insert(0, is_named ? "" : name + ": ");
  }
  sample_files = is_sample ? 1 : 0;
  needs_yolo = reading.needs_yolo ? 1 : 0;
  file_with_names = tally.names().empty() ? "" : name;
  file_with_numbers = tally.range() ? name : "";
}

void Part::skip(const FileGroup& files) { add_group(check.skipped, files); }

void Part::merge(const Part& other) {
  if (file_with_names.empty()) {
    file_with_names = other.file_with_names;
  }
  if (file_with_numbers.empty()) {
    file_with_numbers = other.file_with_numbers;
  }
  if (!file_with_names.empty() && !file_with_numbers.empty()) {
    throw CommandError(exit_code::usage,
                       concat(file_with_names, " has class names and ", file_with_numbers,
                              " has class numbers, so they cannot be checked together"));
  }
  if (!other.check.read.empty()) {
    check.source = check.read.empty() ? other.check.source : std::nullopt;
  }
  for (const FileGroup& group : other.check.read) {
    add_group(check.read, group);
  }
  for (const FileGroup& group : other.check.skipped) {
    skip(group);
  }
  for (const Warning& warning : other.check.warnings) {
    if (check.warnings.size() < max_examples) {
      check.warnings.push_back(warning);
    }
  }
  const bool is_mask_in_folder =
      other.check.path.empty() && other.check.source && other.check.source->format == Format::png;
  check.files += other.check.files;
  check.bad_files += other.check.bad_files;
  check.empty_files += other.check.empty_files;
  check.rows += other.check.rows;
  tally.merge(other.tally, is_mask_in_folder ? max_examples_of_a_mask : max_examples);
  evidence.merge(other.evidence);
  sample_files += other.sample_files;
  needs_yolo += other.needs_yolo;
}

}  // namespace cufault::labels
