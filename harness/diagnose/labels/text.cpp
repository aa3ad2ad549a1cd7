#include <algorithm>
#include <iomanip>
#include <ranges>

#include <fmt/core.h>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/labels.hpp>
#include <cufault/model/details.hpp>

#include "../prose.hpp"
#include "label.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_files_shown = 20;
constexpr std::size_t max_values_shown = 5;

std::string row(std::string heading, std::string text) {
  return format_details({{std::move(heading), std::move(text)}}, 2);
}

std::string prose_row(std::string heading, std::string_view text) {
  return row(std::move(heading), as_paragraph(text));
}

std::string reproduce_row(std::string_view case_name) {
  return case_name.empty() ? "" : row("reproduce", commands_to_run({std::string(case_name)}));
}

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

std::string describe(const ArraySource& array) {
  return concat(array.dtype, " of shape (", listed(array.shape),
                array.shape.size() == 1 ? ",)" : ")");
}

std::string describe(const TableSource& table) {
  if (!table.header_line) {
    return concat("column ", table.column, ", without a header");
  }
  return concat("column ", table.column, ", headed ", in_quotes(table.name), " on line ",
                *table.header_line);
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

std::string position_of(const BadLabel& bad_label, const Source& source) {
  const auto* const array = std::get_if<ArraySource>(&source);
  return array != nullptr ? concat("[", listed(index_at(bad_label.position, *array)), "]")
                          : concat("line ", bad_label.position);
}

std::string summary_of(const FileCheck& file) {
  const std::string labels = count_of(file.counts.total(), "label");
  if (file.counts.total() == 0) {
    return "no labels";
  }
  return file.counts.bad() > 0 ? concat(labels, ", ", file.counts.bad(), " bad") : labels;
}

std::string classes_text(const ClassUsage& use) {
  const std::string spread = use.rarest.count == use.commonest.count
                                 ? concat(", each with ", count_of(use.rarest.count, "label"))
                                 : concat("; the rarest is ", describe(use.rarest),
                                          ", the commonest ", describe(use.commonest));
  const std::string text = prose_row("classes", concat(use.used, " in use", spread));
  return text + (use.absent.count > 0 ? prose_row("absent", listed(use.absent)) : "");
}

std::string findings_text(const FileCheck& file) {
  std::string text;
  std::vector<std::string> values;
  for (const ValueCount& each : file.out_of_range | std::views::take(max_values_shown)) {
    values.push_back(describe(each));
  }
  if (!values.empty()) {
    text += prose_row(
        "outside", join(values, ", ") + (values.size() < file.out_of_range.size() ? ", ..." : ""));
  }
  for (std::size_t index = 0; index < std::min(file.bad_labels.size(), max_values_shown); ++index) {
    const BadLabel& bad_label = file.bad_labels[index];
    text += row(index == 0 ? "first" : "",
                concat(position_of(bad_label, file.source), ": ", one_line(bad_label.value)));
  }
  for (const Cause& cause : file.causes) {
    text += prose_row("cause", cause.description) + prose_row("remedy", cause.remedy) +
            reproduce_row(cause.case_name);
  }
  return text;
}

std::string lacks_text(const FileCheck& file, const std::vector<FileCheck>& files) {
  const auto first = static_cast<std::size_t>(file.lacks.first.front());
  const auto other = std::ranges::find_if(
      files, [&](const FileCheck& each) { return each.classes && each.classes->present[first]; });
  const bool is_only_other = files.size() == 2 || file.lacks.count == 1;
  return prose_row("lacks", concat(listed(file.lacks), ", which ", other->path,
                                   is_only_other ? " has" : " or another file has"));
}

std::string file_text(const FileCheck& file, const DataSetCheck& check) {
  std::string text = concat(one_line(file.path == "-" ? "standard input" : file.path), ": ",
                            summary_of(file), '\n');
  if (file.counts.total() > 0) {
    text +=
        prose_row("read", std::visit([](const auto& each) { return describe(each); }, file.source));
    text += prose_row("counts", describe(file.counts));
  }
  if (file.range) {
    text += prose_row("range", concat(file.range->min, "..", file.range->max));
  }
  if (file.classes) {
    text += classes_text(*file.classes);
  }
  if (file.lacks.count > 0) {
    text += lacks_text(file, check.files);
  }
  text += findings_text(file);
  if (file.batches && check.options.batch_size) {
    text += prose_row("batches", describe(*file.batches, *check.options.batch_size));
  }
  for (const Warning& warning : file.warnings) {
    text += prose_row("warning", warning.description) + reproduce_row(warning.case_name);
  }
  return text + '\n';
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
    text +=
        concat("Not shown: ", count_of(check.files.size() - shown, "file"), "; --json has all.\n");
  }
  return text + check.headline + '\n';
}

}  // namespace cufault::labels
