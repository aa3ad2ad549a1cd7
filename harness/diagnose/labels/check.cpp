#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/labels.hpp>

#include "causes.hpp"
#include "part.hpp"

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

std::vector<NameCount> commonest_names(const Tally& tally) {
  std::vector<NameCount> names;
  for (const auto& [name, use] : tally.names()) {
    names.push_back({name, use.count});
  }
  std::ranges::sort(names, [](const NameCount& one, const NameCount& other) {
    return one.count != other.count ? one.count > other.count : one.name < other.name;
  });
  names.resize(std::min<std::size_t>(names.size(), max_listed_classes));
  return names;
}

void take_counts(FileCheck& file, const Tally& tally) {
  file.counts = tally.counts();
  file.range = tally.range();
  file.classes = tally.class_usage();
  file.name_count = tally.names().size();
  file.names = commonest_names(tally);
  file.out_of_range = commonest_outside(tally);
  file.bad_labels = tally.bad_labels();
}

FileCheck summary_of(const Part& part) {
  FileCheck file = part.check;
  take_counts(file, part.tally);
  return file;
}

void add_batches(FileCheck& file, std::uint64_t batch_size) {
  file.batches = batches_of(file.rows, batch_size);
  if (file.batches->dropped == 1) {
    file.warnings.push_back(
        {"A last batch of one can break batch norm.", "batches/last_batch_of_one"});
  }
}

/// Batches are cut from one table, or from many files of one sample each.
void count_batches(FileCheck& file, const Part& part, const Options& options) {
  if (!options.batch_size || file.rows == 0 || file.counts.total() == 0) {
    return;
  }
  if (part.sample_files == file.files ? file.files > 1 : file.files == 1) {
    add_batches(file, *options.batch_size);
  } else if (file.files > 1) {
    file.warnings.push_back({"To see the batches, name the file or array of one split."});
  }
}

void warn_of_class_list(DataSetCheck& check, const Evidence& evidence) {
  const auto& list = evidence.class_list;
  const auto& range = check.together.range;
  if (!list || !check.causes.empty()) {
    return;
  }
  if (list->count > check.options.classes || (range && range->max > list->ids.max)) {
    check.together.warnings.push_back(
        {concat("The data set lists the classes ", list->ids.min, "..", list->ids.max,
                ", which differs from --classes ", check.options.classes, ".")});
  }
}

/// Labels from 0 to N may be files that count from 0 beside files that count from 1.
void warn_of_mixed_numbering(DataSetCheck& check) {
  const std::int64_t classes = check.options.classes;
  const auto counts_from_one = [&](const FileCheck& file) {
    return file.range && file.range->min == 1 && file.range->max == classes && file.classes &&
           std::cmp_equal(file.classes->used, classes - 1) && file.rows > 1;
  };
  const auto has_both_ends = [&](const FileCheck& file) {
    return file.range && file.range->min <= 0 && file.range->max >= classes;
  };
  const auto found = std::ranges::find_if(check.files, counts_from_one);
  if (found != check.files.end() && has_both_ends(check.together) &&
      std::ranges::none_of(check.files, has_both_ends)) {
    check.together.warnings.push_back({concat(
        "No file has both 0 and ", classes,
        ". Check that all number their classes alike: ", found->path, " may count from 1.")});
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
  const FileCheck& all = check.together;
  const auto files = count_of(all.files, "file");
  const std::int64_t classes = check.options.classes;
  const std::string fit = all.name_count > 0
                              ? concat("fit ", classes, classes == 1 ? " class" : " classes")
                              : concat("fit classes 0..", classes - 1);
  if (std::cmp_greater(all.name_count, classes)) {
    return concat("NOT OK: the class names of ", files, " do not ", fit);
  }
  if (check.exit_code == exit_code::finding) {
    return concat("NOT OK: the labels of ", all.bad_files, " of ", files, " do not ", fit);
  }
  if (check.exit_code == exit_code::ok) {
    return concat("OK: the labels of ", files, " ", fit);
  }
  return all.empty_files > 0
             ? concat("EMPTY: no label to train on in ", all.empty_files, " of ", files)
             : "EMPTY: a path has no file with labels";
}

/// Whether a file without labels is an image without objects depends on the other files.
void conclude(FileCheck& file, std::uint64_t needs_yolo, const Part& all) {
  if (all.tally.counts().valid == 0 && all.tally.counts().bad() == 0) {
    file.empty_files = file.files;
  } else if (!all.evidence.has_yolo) {
    file.empty_files += needs_yolo;
  }
  if (file.bad_files > 0 || file.counts.bad() > 0) {
    file.exit_code = exit_code::finding;
  } else if (file.empty_files > 0 || (file.files == 0 && !file.source)) {
    file.exit_code = exit_code::nothing_tested;
  }
  if (file.empty_files > 0 && file.counts.ignored > 0 && file.counts.valid == 0) {
    file.warnings.push_back(
        {"Every label is ignored, so a mean loss is 0 / 0.", "batches/mean_of_empty_batch"});
  }
}

/// `named` has the tally of each file with names, by the file's index.
void judge_names(DataSetCheck& check, Tally& all, std::map<std::size_t, Tally>& named) {
  NameVerdict verdict = judge_class_names(all, check.options.classes);
  for (const std::string& name : verdict.rejected) {
    all.reject_name(name);
  }
  const std::set<std::string> rejected(verdict.rejected.begin(), verdict.rejected.end());
  for (auto& [index, tally] : named) {
    for (const auto& [name, use] : tally.names()) {
      if (rejected.contains(name)) {
        tally.reject_name(name);
      }
    }
    take_counts(check.files[index], tally);
  }
  take_counts(check.together, all);
  check.causes.insert(check.causes.begin(), verdict.causes.begin(), verdict.causes.end());
  check.together.warnings.insert(check.together.warnings.end(), verdict.warnings.begin(),
                                 verdict.warnings.end());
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

DataSetCheck check_labels(const std::vector<std::string>& paths, const Options& options) {
  DataSetCheck check{.options = options};
  Part all(options);
  std::vector<std::uint64_t> needs_yolo;
  std::map<std::size_t, Tally> named;
  for (const std::string& path : paths) {
    Part part = read_path(path, options);
    all.merge(part);
    count_batches(check.files.emplace_back(summary_of(part)), part, options);
    needs_yolo.push_back(part.needs_yolo);
    if (!part.tally.names().empty()) {
      named.emplace(check.files.size() - 1, std::move(part.tally));
    }
  }

  check.together = summary_of(all);
  check.together.warnings.clear();
  check.causes = likely_causes(all.tally, all.evidence, options);
  if (!named.empty()) {
    judge_names(check, all.tally, named);
  }
  if (all.sample_files == all.check.files &&
      std::ranges::all_of(check.files, [](const FileCheck& file) { return file.files <= 1; })) {
    count_batches(check.together, all, options);
  }
  if (options.classes > max_counted_classes) {
    check.together.warnings.push_back(
        {concat("Above ", max_counted_classes, " classes, they are not counted or compared.")});
  }
  find_lacking_classes(check.files);
  warn_of_class_list(check, all.evidence);
  warn_of_mixed_numbering(check);

  check.exit_code = all.tally.counts().valid > 0 ? exit_code::ok : exit_code::nothing_tested;
  check.together.empty_files = 0;
  for (std::size_t index = 0; index < check.files.size(); ++index) {
    FileCheck& file = check.files[index];
    conclude(file, needs_yolo[index], all);
    check.together.empty_files += file.empty_files;
    check.exit_code = exit_code::worse(check.exit_code, file.exit_code);
  }
  // The files' names may each fit, where together they are too many to count.
  check.exit_code = check.causes.empty() ? check.exit_code : exit_code::finding;
  check.together.exit_code = check.exit_code;
  check.headline = headline_of(check);
  return check;
}

}  // namespace cufault::labels
