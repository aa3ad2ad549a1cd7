#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/labels.hpp>
#include <cufault/model/details.hpp>

#include "../prose.hpp"
#include "fields.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_files_shown = 20;
constexpr std::size_t max_values_shown = 5;

template <class Number>
std::string listed(const std::vector<Number>& numbers) {
  std::vector<std::string> parts;
  parts.reserve(numbers.size());
  for (const Number number : numbers) {
    parts.push_back(std::to_string(number));
  }
  return join(parts, ", ");
}

std::string listed(const ClassSet& classes) {
  const std::uint64_t more = classes.count - classes.first.size();
  return listed(classes.first) + (more > 0 ? concat(" and ", more, " more") : "");
}

std::string describe(const Counts& counts) {
  std::vector<std::string> parts{concat(counts.valid, " valid")};
  for (const auto& [count, name] : {std::pair(counts.ignored, "ignored"),
                                    {counts.out_of_range, "out of range"},
                                    {counts.fractions, "not whole"},
                                    {counts.missing, "missing"},
                                    {counts.other, "text or huge"}}) {
    if (count > 0) {
      parts.push_back(concat(count, " ", name));
    }
  }
  return join(parts, ", ");
}

std::string describe(const ValueCount& each) {
  return concat(each.value, " (", count_of(each.count, "label"), ")");
}

std::string describe(const Batches& batches, std::uint64_t size) {
  if (batches.dropped == 0) {
    return concat(batches.count, " of ", size, ", all full");
  }
  const std::string sizes =
      batches.count == 1
          ? concat("only one, of ", batches.last, " in place of ", size)
          : concat(batches.count - 1, " of ", size, " and a last one of ", batches.last);
  return concat(sizes, "; dropping it loses ", std::setprecision(3), batches.dropped_percent,
                "%; the nearest size that divides is ", batches.nearest_dividing_size);
}

std::string describe(const BadLabel& bad, const FileCheck& file) {
  return one_line(
      concat(bad.file == file.path || bad.file == "standard input" ? "" : bad.file + ", ",
             bad.index ? concat("[", listed(*bad.index), "]") : concat("line ", bad.position), ": ",
             bad.value, bad.key.empty() ? "" : ", at ", bad.key));
}

std::string describe(const FileGroup& group, const FileCheck& file) {
  if (group.count > 1) {
    return concat(group.count, " files, such as ", group.first, ": ", group.description);
  }
  return (group.first == file.path || group.first == "standard input" ? "" : group.first + ": ") +
         group.description;
}

std::string names_text(const FileCheck& file) {
  std::vector<std::string> names;
  for (const NameCount& each : file.names | std::views::take(max_examples)) {
    names.push_back(concat(in_quotes(each.name), " (", each.count, ")"));
  }
  return concat(file.name_count, " different: ", join(names, ", "),
                names.size() < file.name_count ? ", ..." : "");
}

std::string describe(const ClassUsage& use) {
  return concat(use.used, " in use",
                use.rarest.count == use.commonest.count
                    ? concat(", each with ", count_of(use.rarest.count, "label"))
                    : concat("; the rarest is ", describe(use.rarest), ", the commonest ",
                             describe(use.commonest)));
}

std::string describe(const std::vector<ValueCount>& outside) {
  std::vector<std::string> values;
  for (const ValueCount& each : outside | std::views::take(max_values_shown)) {
    values.push_back(describe(each));
  }
  return join(values, ", ") + (values.size() < outside.size() ? ", ..." : "");
}

std::string lacks_text(const FileCheck& file, const std::vector<FileCheck>& files) {
  const auto first = static_cast<std::size_t>(file.lacks.first.front());
  const auto other = std::ranges::find_if(
      files, [&](const FileCheck& each) { return each.classes && each.classes->present[first]; });
  const bool is_only_other = files.size() == 2 || file.lacks.count == 1;
  return concat(listed(file.lacks), ", which ", other->path,
                is_only_other ? " has" : " or another file has");
}

/// The lines under a heading.
class Block {
 public:
  void add(const char* label, const std::string& text) {
    rows_.push_back({label, as_paragraph(text)});
  }

  void add_counts(const FileCheck& file, bool shows_absent) {
    add("counts", file.counts.total() > 0 ? describe(file.counts) : "");
    add("range", file.range ? concat(file.range->min, "..", file.range->max) : "");
    add("classes", file.classes ? describe(*file.classes) : "");
    add("names", file.name_count > 0 ? names_text(file) : "");
    add("absent", file.classes && shows_absent ? listed(file.classes->absent) : "");
    add("outside", describe(file.out_of_range));
  }

  void add_bad_labels(const FileCheck& file) {
    for (const char* label = "first";
         const BadLabel& bad : file.bad_labels | std::views::take(max_values_shown)) {
      rows_.push_back({std::exchange(label, ""), describe(bad, file)});
    }
  }

  void add_causes(const std::vector<Cause>& causes) {
    for (const Cause& cause : causes) {
      add("cause", cause.description);
      add("remedy", cause.remedy);
      add_case(cause.case_name);
    }
  }

  void add_notes(const FileCheck& file, const Options& options) {
    if (file.batches && options.batch_size) {
      add("batches", describe(*file.batches, *options.batch_size));
    }
    for (const Warning& warning : file.warnings) {
      add("warning", warning.description);
      add_case(warning.case_name);
    }
  }

  [[nodiscard]] std::string under(std::string_view title, const FileCheck& file) const {
    const Counts& counts = file.counts;
    return concat(one_line(title), ": ",
                  counts.total() == 0 ? "no labels" : count_of(counts.total(), "label"),
                  file.files > 1 ? concat(" in ", file.files, " files") : "",
                  counts.bad() > 0 ? concat(", ", counts.bad(), " bad") : "", '\n',
                  format_details(rows_, 2), '\n');
  }

 private:
  void add_case(std::string_view name) {
    rows_.push_back({"reproduce", commands_to_run(split(name, ' '))});
  }

  std::vector<Detail> rows_;
};

std::string file_text(const FileCheck& file, const DataSetCheck& check) {
  const bool is_alone = check.files.size() == 1;
  // One image is not expected to have every class.
  const bool is_one_sample = file.rows == 1 && !is_alone;
  Block block;
  for (const char* label = "read"; const FileGroup& group : file.read) {
    block.add(std::exchange(label, ""), describe(group, file));
  }
  for (const char* label = "skipped"; const FileGroup& group : file.skipped) {
    block.add(std::exchange(label, ""), describe(group, file));
  }
  block.add_counts(file, !is_one_sample);
  block.add("lacks", file.lacks.count > 0 && !is_one_sample ? lacks_text(file, check.files) : "");
  block.add_bad_labels(file);
  if (is_alone) {
    block.add_causes(check.causes);
    block.add_notes(check.together, check.options);
  }
  block.add_notes(file, check.options);
  return block.under(file.path == "-" ? "standard input" : file.path, file);
}

std::string together_text(const DataSetCheck& check) {
  Block block;
  block.add_counts(check.together, /*shows_absent=*/true);
  block.add_causes(check.causes);
  block.add_notes(check.together, check.options);
  return block.under("Together", check.together);
}

}  // namespace

std::string labels_text(const DataSetCheck& check) {
  // Among many files, such as one for each mask, only the files that are not OK are shown.
  const bool shows_all = check.files.size() <= max_files_shown;
  std::string text;
  std::size_t shown = 0;
  for (const FileCheck& file : check.files) {
    if (shown < max_files_shown && (shows_all || file.exit_code != exit_code::ok)) {
      text += file_text(file, check);
      ++shown;
    }
  }
  if (shown < check.files.size()) {
    text += concat("Not shown: ", count_of(check.files.size() - shown, "file"),
                   "; --json has all.\n\n");
  }
  return text + (check.files.size() > 1 ? together_text(check) : "") + check.headline + '\n';
}

}  // namespace cufault::labels
