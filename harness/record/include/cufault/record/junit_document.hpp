#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include <pugixml.hpp>

#include <cufault/model/conclusion.hpp>
#include <cufault/record/machine.hpp>

namespace cufault {

/// What all JUnit files share. Text goes in only through set() and
/// add_problem(): pugixml escapes markup, but passes on bytes that XML forbids.
class JunitDocument {
 public:
  JunitDocument(const Machine& machine, const GpuStatus& gpu,
                std::chrono::system_clock::time_point started, double seconds);

  pugi::xml_node add_suite(const std::string& name);

  /// `is_explained` says that the tests' own failures are the whole reason for the exit code.
  std::string finish(const Conclusion& conclusion, bool is_explained) &&;

 private:
  const Machine* machine_;
  const GpuStatus* gpu_;
  std::chrono::system_clock::time_point started_;
  pugi::xml_document document_;
  pugi::xml_node root_;
};

void set(pugi::xml_node node, const char* name, std::string_view text);

pugi::xml_node add_test(pugi::xml_node suite, std::string_view name, double seconds);

void set_source(pugi::xml_node test, const std::string& file, int line);

/// `element` is "failure", "error" or "skipped".
void add_problem(pugi::xml_node test, const char* element, std::string_view type,
                 std::string_view message, std::string_view details = "");

}  // namespace cufault
