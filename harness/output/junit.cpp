#include <cufault/model/details.hpp>
#include <cufault/model/text.hpp>
#include <cufault/output/junit.hpp>

#include "junit_document.hpp"
#include "site_text.hpp"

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

void set_source(pugi::xml_node test, const std::string& file, int line) {
  set(test, "file", file);
  test.append_attribute("line") = line;
}

void add_case(pugi::xml_node suite, const Result& result, bool strict) {
  const pugi::xml_node test =
      add_test(suite, title_of(result.info.name, result.detector), result.seconds);
  set_source(test, result.info.file, result.info.line);
  const auto& [verdict, reason] = result.judgement;
  if (verdict == Verdict::skip) {
    add_problem(test, "skipped", name_of(verdict), reason);
  } else if (verdict != Verdict::pass) {
    add_problem(test, element_for(verdict, strict), name_of(verdict),
                concat(name_of(verdict), ": ", reason), format_details(details_of(result), 0));
  }
}

void add_site(pugi::xml_node suite, const SiteResult& result, const SweepPolicy& policy) {
  const CallSite& site = result.site;
  // One line may be several sites, and viewers merge tests of one name.
  const pugi::xml_node test = add_test(
      suite,
      concat(describe_place(site), ' ', name_of(site.kind), " [", site_id_text(site.id), ']'),
      result.end.seconds);
  if (const Frame* const source = source_frame(site)) {
    set_source(test, source->file, source->line);
  }
  const SiteClass outcome = result.outcome;
  if (is_bad(outcome) || outcome == SiteClass::not_reached) {
    add_problem(test, policy.fails(outcome) ? "failure" : "skipped", name_of(outcome),
                concat(name_of(outcome), ": ", explain(result, policy)),
                format_details(details_of(result), 0));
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

std::string junit_xml(const SweepRecord& record) {
  JunitDocument document(record.machine, record.gpu, record.started, record.seconds);
  const pugi::xml_node suite = document.add_suite("sweep " + shell_command(record.command));
  for (const SiteResult& result : record.results) {
    add_site(suite, result, record.policy);
  }
  return std::move(document).finish(record.conclusion, true);
}

}  // namespace cufault
