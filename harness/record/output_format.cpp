#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/record/output_format.hpp>

namespace cufault {
namespace {

/// The few members that identify a record, or an empty object if the text is no JSON object.
nlohmann::json parse_header(std::string_view text) {
  using Event = nlohmann::json::parse_event_t;
  const auto is_needed = [](int depth, Event event, const nlohmann::json& key) {
    return depth <= 2 && (depth != 1 || event != Event::key || key == "format" ||
                          key == "summary" || key == "environment" || key == "context");
  };
  const nlohmann::json header = nlohmann::json::parse(text, is_needed, /*allow_exceptions=*/false);
  return header.is_object() ? header : nlohmann::json::object();
}

/// Google Benchmark's JSON has room for custom members only in its context.
nlohmann::json from_context(nlohmann::json& header, const char* name) {
  return header["context"].contains(name) ? header["context"][name] : nlohmann::json();
}

bool is_json_of(std::string_view text, const std::string& format_name) {
  nlohmann::json header = parse_header(text);
  return header["format"] == format_name || from_context(header, "cufault_format") == format_name;
}

bool is_junit_of(std::string_view text, const std::string& format_name) {
  pugi::xml_document document;
  if (!document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8)) {
    return false;
  }
  const pugi::xml_node root = document.select_node("/testsuites[@name='cufault']").node();
  const auto has_suite = [&](const char* condition) {
    return !root.select_nodes(concat("testsuite[", condition, ']').c_str()).empty();
  };
  // The suite named "cufault" holds the command's own failure, and any command may write it.
  return !root.empty() && !has_suite("not(properties/property[@name='cufault'])") &&
         !has_suite(format_name == "cufault-sweep"
                        ? "@name != 'cufault' and not(starts-with(@name, 'sweep '))"
                        : "starts-with(@name, 'sweep ')");
}

bool is_diff_markdown(std::string_view text) {
  return take_until(text, "\n").value_or("").starts_with("## ") &&
         (text.starts_with("\nThe environment is the same.\n") ||
          text.starts_with("\n| Environment | Old | New |\n"));
}

}  // namespace

std::string describe(const OutputFormat& format) {
  constexpr std::array syntaxes{"JSON", "JUnit XML", "Markdown"};
  return concat(format.name, ' ', syntaxes.at(static_cast<std::size_t>(format.syntax)));
}

bool has_format(std::string_view text, const OutputFormat& format) {
  switch (format.syntax) {
    case Syntax::json: return is_json_of(text, format.name);
    case Syntax::junit: return is_junit_of(text, format.name);
    case Syntax::markdown: break;
  }
  return is_diff_markdown(text);
}

bool has_gpu_results(std::string_view text) {
  nlohmann::json header = parse_header(text);
  if (const auto measured = from_context(header, "cufault_measured"); measured.is_string()) {
    return !measured.get<std::string>().starts_with("0 ");
  }
  nlohmann::json& summary = header["summary"];
  if (!header["environment"].contains("gpu") || header["environment"]["gpu"].is_null()) {
    return false;
  }
  if (!summary.contains("planned")) {
    return summary.is_null();  // The readers accept a record that has no summary.
  }
  if (summary["exit_code"] == exit_code::unhealthy) {
    summary.erase("failed");  // These may be no more than the harness's own errors.
  }
  for (const char* const not_a_result : {"exit_code", "planned", "skipped", "not_reached"}) {
    summary.erase(not_a_result);
  }
  return std::ranges::any_of(
      summary, [](const nlohmann::json& count) { return count.is_number() && count > 0; });
}

}  // namespace cufault
