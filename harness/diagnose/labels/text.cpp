#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/labels.hpp>
#include <cufault/model/details.hpp>

#include "../prose.hpp"
#include "tally.hpp"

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

std::string file_text(const FileCheck& file, const DataSetCheck& check) {
  std::vector<Detail> rows;
  const auto add = [&](const char* label, const std::string& text) {
    rows.push_back({label, as_paragraph(text)});
  };
  const auto add_case = [&](std::string_view name) {
    rows.push_back({"reproduce", commands_to_run(split(name, ' '))});
  };
  const Counts& counts = file.counts;
  if (counts.total() > 0) {
    add("read", std::visit([](const auto& each) { return describe(each); }, file.source));
    add("counts", describe(counts));
  }
  add("range", file.range ? concat(file.range->min, "..", file.range->max) : "");
  add("classes", file.classes ? describe(*file.classes) : "");
  add("absent", file.classes ? listed(file.classes->absent) : "");
  add("lacks", file.lacks.count > 0 ? lacks_text(file, check.files) : "");
  add("outside", describe(file.out_of_range));
  for (const char* label = "first";
       const BadLabel& bad : file.bad_labels | std::views::take(max_values_shown)) {
    rows.push_back({std::exchange(label, ""),
                    concat(position_of(bad, file.source), ": ", one_line(bad.value))});
  }
  for (const Cause& cause : file.causes) {
    add("cause", cause.description);
    add("remedy", cause.remedy);
    add_case(cause.case_name);
  }
  if (file.batches && check.options.batch_size) {
    add("batches", describe(*file.batches, *check.options.batch_size));
  }
  for (const Warning& warning : file.warnings) {
    add("warning", warning.description);
    add_case(warning.case_name);
  }
  return concat(one_line(file.path == "-" ? "standard input" : file.path), ": ",
                counts.total() == 0 ? "no labels" : count_of(counts.total(), "label"),
                counts.bad() > 0 ? concat(", ", counts.bad(), " bad") : "", '\n',
                format_details(rows, 2), '\n');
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
