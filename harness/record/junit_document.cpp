#include <sstream>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/record/junit_document.hpp>
#include <cufault/record/timestamp.hpp>
#include <cufault/record/version.hpp>

namespace cufault {
namespace {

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

}  // namespace

JunitDocument::JunitDocument(const Machine& machine, const GpuStatus& gpu,
                             std::chrono::system_clock::time_point started, double seconds)
    : machine_(&machine), gpu_(&gpu), started_(started) {
  const pugi::xml_node declaration = document_.append_child(pugi::node_declaration);
  set(declaration, "version", "1.0");
  set(declaration, "encoding", "UTF-8");
  root_ = document_.append_child("testsuites");
  set(root_, "name", "cufault");
  set_time(root_, seconds);
}

pugi::xml_node JunitDocument::add_suite(const std::string& name) {
  pugi::xml_node suite = root_.append_child("testsuite");
  set(suite, "name", name);
  set(suite, "hostname", machine_->host);
  std::string timestamp = utc_timestamp(started_);
  timestamp.pop_back();  // JUnit's schema allows no time zone.
  set(suite, "timestamp", timestamp);
  pugi::xml_node properties = suite.append_child("properties");
  const auto add_property = [&](std::string_view key, std::string_view value) {
    const pugi::xml_node property = properties.append_child("property");
    set(property, "name", key);
    set(property, "value", value);
  };
  add_property("cufault", version());
  add_property("gpu", gpu_->facts.name.empty() ? "none" : gpu_->facts.name);
  add_property("driver", machine_->driver.value_or("unknown"));
  return suite;
}

std::string JunitDocument::finish(const Conclusion& conclusion, bool is_explained) && {
  const int code = conclusion.exit_code;
  const bool tests_show_it = code == exit_code::finding && is_explained &&
                             !root_.select_nodes(".//failure|.//error").empty();
  if (code != exit_code::ok && !tests_show_it) {
    // A test that stands for the run itself, so that a viewer of the XML alone does not show green
    // after an interrupt or on a machine that has lost its GPU.
    add_problem(add_test(add_suite("cufault"), "run", 0), "error", concat("exit ", code),
                conclusion.reason);
  }
  for (const pugi::xml_node suite : root_.children("testsuite")) {
    set_time(suite, pugi::xpath_query("sum(testcase/@time)").evaluate_number(suite));
    set_totals(suite);
  }
  set_totals(root_);
  std::ostringstream xml;
  document_.save(xml, "  ");
  return xml.str();
}

void set(pugi::xml_node node, const char* name, std::string_view text) {
  node.append_attribute(name) = one_line(text).c_str();
}

void set_source(pugi::xml_node test, const std::string& file, int line) {
  set(test, "file", file);
  test.append_attribute("line") = line;
}

pugi::xml_node add_test(pugi::xml_node suite, std::string_view name, double seconds) {
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "name", name);
  test.append_attribute("classname") = suite.attribute("name").value();
  set_time(test, seconds);
  return test;
}

void add_problem(pugi::xml_node test, const char* element, std::string_view type,
                 std::string_view message, std::string_view details) {
  const pugi::xml_node problem = test.append_child(element);
  set(problem, "type", type);
  set(problem, "message", message);
  if (!details.empty()) {
    problem.text() = printable(details).c_str();
  }
}

}  // namespace cufault
