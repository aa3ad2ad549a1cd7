#include <sstream>

#include <fmt/format.h>
#include <pugixml.hpp>

#include <cufault/model/details.hpp>
#include <cufault/model/text.hpp>
#include <cufault/output/junit.hpp>
#include <cufault/record/timestamp.hpp>
#include <cufault/record/version.hpp>

namespace cufault {
namespace {

// pugixml escapes markup, but passes on bytes that XML forbids: all text goes through here.
void set(pugi::xml_node node, const char* name, std::string_view text) {
  node.append_attribute(name) = one_line(text).c_str();
}

void set_time(pugi::xml_node node, double seconds) {
  set(node, "time", fmt::format("{:.3f}", seconds));
}

/// Counts what is in the tree, so that the totals cannot disagree with it.
void set_totals(pugi::xml_node node) {
  node.append_attribute("tests") = node.select_nodes(".//testcase").size();
  node.append_attribute("failures") = node.select_nodes(".//failure").size();
  node.append_attribute("errors") = node.select_nodes(".//error").size();
  node.append_attribute("skipped") = node.select_nodes(".//skipped").size();
}

const char* element_for(Verdict verdict, bool strict) {
  if (!is_failure(verdict, strict)) {
    return "skipped";
  }
  const bool abnormal =
      verdict == Verdict::crash || verdict == Verdict::timeout || verdict == Verdict::harness_error;
  return abnormal ? "error" : "failure";
}

void add_case(pugi::xml_node suite, const Result& result, bool strict) {
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "name", title_of(result.info.name, result.detector));
  set(test, "classname", result.suite);
  set(test, "file", result.info.file);
  test.append_attribute("line") = result.info.line;
  set_time(test, result.seconds);

  const auto& [verdict, reason] = result.judgement;
  if (verdict == Verdict::pass) {
    return;
  }
  const pugi::xml_node problem = test.append_child(element_for(verdict, strict));
  set(problem, "type", name_of(verdict));
  set(problem, "message",
      verdict == Verdict::skip ? reason : concat(name_of(verdict), ": ", reason));
  if (verdict != Verdict::skip) {
    problem.text() = format_details(details_of(result), 0).c_str();
  }
}

pugi::xml_node add_suite(pugi::xml_node root, const std::string& name, const RunRecord& record) {
  pugi::xml_node suite = root.append_child("testsuite");
  set(suite, "name", name);
  set(suite, "hostname", record.machine.host);
  set(suite, "timestamp", utc_timestamp(record.started));
  pugi::xml_node properties = suite.append_child("properties");
  const auto add_property = [&](std::string_view key, std::string_view value) {
    const pugi::xml_node property = properties.append_child("property");
    set(property, "name", key);
    set(property, "value", value);
  };
  const std::string& gpu = record.outcome.gpu.facts.name;
  add_property("cufault", version());
  add_property("gpu", gpu.empty() ? "none" : gpu);
  add_property("driver", record.machine.driver.value_or("unknown"));
  return suite;
}

/// A test that stands for the run itself, so that a viewer of the XML alone does not show green
/// after an interrupt or on a machine that has lost its GPU.
void add_run_error(pugi::xml_node root, const RunRecord& record) {
  pugi::xml_node suite = add_suite(root, "cufault", record);
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "name", "run");
  set(test, "classname", "cufault");
  set_time(test, 0);
  const pugi::xml_node error = test.append_child("error");
  set(error, "type", concat("exit ", record.conclusion.exit_code));
  set(error, "message", record.conclusion.reason);
  set_time(suite, 0);
  set_totals(suite);
}

}  // namespace

std::string junit_xml(const RunRecord& record) {
  pugi::xml_document document;
  const pugi::xml_node declaration = document.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  const pugi::xml_node root = document.append_child("testsuites");
  set(root, "name", "cufault");
  set_time(root, record.seconds);

  for (const SuiteRecord& each : record.machine.suites) {
    const pugi::xml_node suite = add_suite(root, each.name, record);
    double seconds = 0;
    for (const Result& result : record.outcome.results) {
      if (result.suite == each.name) {
        add_case(suite, result, record.policy.strict);
        seconds += result.seconds;
      }
    }
    set_time(suite, seconds);
    set_totals(suite);
  }
  const int code = record.conclusion.exit_code;
  const bool cases_explain_it = code == exit_code::finding &&
                                !describe_unexpected(record.outcome.xids) &&
                                !root.select_nodes(".//failure|.//error").empty();
  if (code != exit_code::ok && !cases_explain_it) {
    add_run_error(root, record);
  }
  set_totals(root);

  std::ostringstream xml;
  document.save(xml, "  ");
  return xml.str();
}

}  // namespace cufault
