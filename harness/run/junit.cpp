#include <cufault/base/text.hpp>
#include <cufault/model/details.hpp>
#include <cufault/record/junit_document.hpp>
#include <cufault/run/run_record.hpp>

namespace cufault {
namespace {

const char* element_for(Verdict verdict, bool strict) {
  if (!is_failure(verdict, strict)) {
    return "skipped";
  }
  const bool abnormal =
      verdict == Verdict::crash || verdict == Verdict::timeout || verdict == Verdict::harness_error;
  return abnormal ? "error" : "failure";
}

void add_case(pugi::xml_node suite, const Result& result, bool strict) {
  pugi::xml_node test =
      add_test(suite, title_of(result.info.name, result.detector), result.seconds);
  set_source(test, result.info.file, result.info.line);
  const auto& [verdict, reason] = result.verdict;
  if (verdict == Verdict::skip) {
    add_problem(test, "skipped", name_of(verdict), reason);
  } else if (verdict != Verdict::pass) {
    add_problem(test, element_for(verdict, strict), name_of(verdict),
                concat(name_of(verdict), ": ", reason), format_details(details_of(result), 0));
  }
  if (const std::string note = retry_note(result); !note.empty()) {
    test.append_child("system-out").text() = note.c_str();
  }
}

}  // namespace

std::string junit_xml(const RunRecord& record) {
  JunitDocument document(record.machine, record.outcome.gpu, record.started, record.seconds);
  for (const SuiteRecord& each : record.machine.suites) {
    const pugi::xml_node suite = document.add_suite(each.name);
    for (const Result& result : record.outcome.results) {
      if (result.suite == each.name) {
        add_case(suite, result, record.policy.strict);
      }
    }
  }
  return std::move(document).finish(record.conclusion, !describe_unexpected(record.outcome.xids));
}

}  // namespace cufault
