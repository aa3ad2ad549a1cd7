
#include <cufault/base/text.hpp>
#include <cufault/record/junit_document.hpp>
#include <cufault/sweep/sweep_output.hpp>

namespace cufault {
namespace {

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
                concat(name_of(outcome), ": ", result.reason),
                format_details(details_of(result), 0));
  }
}

}  // namespace

std::string junit_xml(const SweepRecord& record) {
  JunitDocument document(record.machine, record.gpu, record.started, record.seconds);
  const pugi::xml_node suite = document.add_suite("sweep " + shell_command(record.command));
  for (const SiteResult& result : record.results) {
    add_site(suite, result, record.policy);
  }
  return std::move(document).finish(record.conclusion, true);
}

}  // namespace cufault
