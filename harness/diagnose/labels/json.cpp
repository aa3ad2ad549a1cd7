#include <string>
#include <string_view>

#include <cufault/base/exit_code.hpp>
#include <cufault/diagnose/labels.hpp>
#include <cufault/record/json_writing.hpp>

namespace cufault::labels {
namespace {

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

Json bad_label_json(const BadLabel& bad_label) {
  return {{"file", bad_label.file},
          {"line", bad_label.index ? Json() : Json(bad_label.position)},
          {"index", or_null(bad_label.index)},
          {"key", text_or_null(bad_label.key)},
          {"value", bad_label.value}};
}

Json group_json(const FileGroup& group) {
  return {{"description", group.description}, {"count", group.count}, {"first", group.first}};
}

Json names_json(const FileCheck& file) {
  const auto name_json = [](const NameCount& each) -> Json {
    return {{"name", each.name}, {"count", each.count}};
  };
  return {{"count", file.name_count}, {"commonest", array_of(file.names, name_json)}};
}

Json file_json(const FileCheck& file, const std::vector<Cause>& causes) {
  const Source source = file.source.value_or(Source{});
  return {{"path", file.path},
          {"verdict", verdict_of(file.exit_code)},
          {"format", file.source ? Json(name_of(source.format)) : Json()},
          {"array", converted_or_null(source.array, array_json)},
          {"table", converted_or_null(source.table, table_json)},
          {"file_count", file.files},
          {"read", array_of(file.read, group_json)},
          {"skipped", array_of(file.skipped, group_json)},
          {"rows", file.rows},
          {"counts", counts_json(file.counts)},
          {"range", converted_or_null(file.range, range_json)},
          {"classes", converted_or_null(file.classes, classes_json)},
          {"names", file.name_count > 0 ? names_json(file) : Json()},
          {"lacks", class_set_json(file.lacks)},
          {"out_of_range", array_of(file.out_of_range, value_json)},
          {"offences", array_of(file.bad_labels, bad_label_json)},
          {"causes",
           file.exit_code == exit_code::finding ? array_of(causes, cause_json) : Json::array()},
          {"batches", converted_or_null(file.batches, batches_json)},
          {"warnings", array_of(file.warnings, warning_json)}};
}

}  // namespace

std::string labels_json(const DataSetCheck& check) {
  const auto each_file = [&](const FileCheck& file) { return file_json(file, check.causes); };
  return dump({{"format", "cufault-labels"},
               {"version", 1},
               {"verdict", verdict_of(check.exit_code)},
               {"headline", check.headline},
               {"exit_code", check.exit_code},
               {"classes", check.options.classes},
               {"ignore_index", or_null(check.options.ignore_index)},
               {"batch_size", or_null(check.options.batch_size)},
               {"files", array_of(check.files, each_file)},
               {"together", each_file(check.together)}});
}

}  // namespace cufault::labels
