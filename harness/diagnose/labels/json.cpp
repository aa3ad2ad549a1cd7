#include <string>
#include <string_view>
#include <variant>

#include <cufault/base/exit_code.hpp>
#include <cufault/diagnose/labels.hpp>
#include <cufault/record/json_writing.hpp>

namespace cufault::labels {
namespace {

/// `value` is a pointer or an optional.
Json converted_or_null(const auto& value, auto convert) { return value ? convert(*value) : Json(); }

std::string_view verdict_of(int code) {
  if (code == exit_code::nothing_tested) {
    return "empty";
  }
  return code == exit_code::ok ? "ok" : "not_ok";
}

Json array_json(const ArraySource& array) {
  return {{"dtype", array.dtype}, {"shape", array.shape}};
}

Json table_json(const TableSource& table) {
  return {{"column", table.column},
          {"name", text_or_null(table.name)},
          {"header_line", or_null(table.header_line)}};
}

Json counts_json(const Counts& counts) {
  return {{"total", counts.total()},       {"valid", counts.valid},
          {"ignored", counts.ignored},     {"out_of_range", counts.out_of_range},
          {"fractions", counts.fractions}, {"missing", counts.missing},
          {"other", counts.other}};
}

Json range_json(const Range& range) { return {{"min", range.min}, {"max", range.max}}; }

Json value_json(const ValueCount& each) { return {{"value", each.value}, {"count", each.count}}; }

Json class_set_json(const ClassSet& some) { return {{"count", some.count}, {"first", some.first}}; }

Json classes_json(const ClassUsage& use) {
  return {{"used", use.used},
          {"rarest", value_json(use.rarest)},
          {"commonest", value_json(use.commonest)},
          {"absent", class_set_json(use.absent)},
          {"counts", use.counts.empty() ? Json() : Json(use.counts)}};
}

Json cause_json(const Cause& cause) {
  return {{"kind", name_of(cause.kind)},
          {"description", cause.description},
          {"remedy", cause.remedy},
          {"case", cause.case_name}};
}

Json warning_json(const Warning& warning) {
  return {{"description", warning.description},
          {"case", warning.case_name.empty() ? Json() : Json(warning.case_name)}};
}

Json batches_json(const Batches& batches) {
  return {{"count", batches.count},
          {"last", batches.last},
          {"dropped", batches.dropped},
          {"dropped_percent", batches.dropped_percent},
          {"nearest_dividing_size", batches.nearest_dividing_size}};
}

Json file_json(const FileCheck& file) {
  const auto* const array = std::get_if<ArraySource>(&file.source);
  const auto bad_label_json = [&](const BadLabel& bad_label) -> Json {
    return {{"line", array == nullptr ? Json(bad_label.position) : Json()},
            {"index", array != nullptr ? Json(index_at(bad_label.position, *array)) : Json()},
            {"value", bad_label.value}};
  };
  return {{"path", file.path},
          {"verdict", verdict_of(file.exit_code)},
          {"array", converted_or_null(array, array_json)},
          {"table", converted_or_null(std::get_if<TableSource>(&file.source), table_json)},
          {"rows", file.rows},
          {"counts", counts_json(file.counts)},
          {"range", converted_or_null(file.range, range_json)},
          {"classes", converted_or_null(file.classes, classes_json)},
          {"lacks", class_set_json(file.lacks)},
          {"out_of_range", array_of(file.out_of_range, value_json)},
          {"offences", array_of(file.bad_labels, bad_label_json)},
          {"causes", array_of(file.causes, cause_json)},
          {"batches", converted_or_null(file.batches, batches_json)},
          {"warnings", array_of(file.warnings, warning_json)}};
}

}  // namespace

std::string labels_json(const DataSetCheck& check) {
  return dump({{"format", "cufault-labels"},
               {"version", 1},
               {"verdict", verdict_of(check.exit_code)},
               {"headline", check.headline},
               {"exit_code", check.exit_code},
               {"classes", check.options.classes},
               {"ignore_index", or_null(check.options.ignore_index)},
               {"batch_size", or_null(check.options.batch_size)},
               {"files", array_of(check.files, file_json)}});
}

}  // namespace cufault::labels
