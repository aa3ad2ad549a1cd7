// A sweep as text, JSON and JUnit.

#include <algorithm>

#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/json_parts.hpp>
#include <cufault/record/junit_document.hpp>
#include <cufault/record/machine.hpp>
#include <cufault/sweep/sweep.hpp>

namespace cufault {
namespace {

/// What a person needs to understand a site's class and to reproduce it.
std::vector<Detail> details_of(const SiteResult& result) {
  const int error = result.rule.error;
  return {{"injected", concat(error_name(error), is_sticky(error) ? ", sticky," : "", " from ",
                              result.site.function)},
          {"stack", stack_text(result.site)},
          {"hung at",
           result.end.hung_threads.empty() ? "" : stack_text(result.end.hung_threads.front())},
          {"output", last_lines(result.end.output)},
          {"errors", last_lines(result.end.errors)},
          {"replay", result.replay}};
}

auto count_in_class(const SweepRecord& record, SiteClass kind) {
  return std::ranges::count(record.results, kind, &SiteResult::outcome);
}

template <class Values>
Json names_json(const Values& values) {
  return array_of(values, [](auto value) { return name_of(value); });
}

Json result_json(const SiteResult& result, const SweepPolicy& policy) {
  Json object = site_json(result.site);
  object["rule"] = result.rule.text;
  add_error(object, result.rule.error);
  object.update({{"sticky", is_sticky(result.rule.error)},
                 {"class", name_of(result.outcome)},
                 {"failed", policy.fails(result.outcome)},
                 {"reason", result.reason},
                 {"program", end_json(result.end)},
                 {"replay", result.replay}});
  return object;
}

void add_site(pugi::xml_node suite, const SiteResult& result, const SweepPolicy& policy) {
  const CallSite& site = result.site;
  // One line may be several sites, and viewers merge tests of one name.
  const pugi::xml_node test = add_test(
      suite,
      concat(describe_location(site), ' ', name_of(site.kind), " [", site_id_text(site.id), ']'),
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

std::string sweep_heading(const SweepRecord& record) {
  return machine_lines(record.machine, record.gpu) +
         fmt::format("{}, {} at a time, each for up to {} s\n\n",
                     count_of(record.planned, "call site"), record.jobs, record.timeout);
}

std::string site_progress(const SweepRecord& record, const SiteResult& result, std::size_t number) {
  const std::string line = one_line(fmt::format(
      "[{:>{}}/{}] {:<11} {}  {}", number, concat(record.planned).size(), record.planned,
      name_of(result.outcome), describe_location(result.site), describe_call(result.site)));
  if (!record.policy.fails(result.outcome)) {
    return line + '\n';
  }
  std::vector<Detail> details = details_of(result);
  details.insert(details.begin() + 1, {"outcome", result.reason});
  return line + '\n' + format_details(details, 4) + '\n';
}

std::string sweep_summary(const SweepRecord& record) {
  std::string text;
  std::vector<std::string> counts;
  for (const SiteClass kind : all_values<SiteClass>()) {
    counts.push_back(concat(count_in_class(record, kind), ' ', name_of(kind)));
  }
  for (const SiteResult& result : record.results) {
    if (record.policy.fails(result.outcome)) {
      text += one_line(fmt::format("{:<7} {}  {}", name_of(result.outcome),
                                   describe_location(result.site), describe_call(result.site))) +
              '\n';
    }
  }
  if (!record.results.empty()) {
    const std::size_t not_tried = record.planned - record.results.size();
    text = fmt::format("\n{}{}{} in {:.1f} s\n", text, join(counts, ", "),
                       not_tried > 0 ? concat(", ", not_tried, " not tested") : "", record.seconds);
  }
  text += notes_text(record);
  const std::string& reason = record.conclusion.reason;
  return reason.empty() ? text : text + one_line(reason) + '\n';
}

std::string sweep_json(const SweepRecord& record) {
  const SweepPolicy& policy = record.policy;
  Json document = program_record_json("cufault-sweep", record);
  document["summary"]["planned"] = record.planned;
  for (const SiteClass kind : all_values<SiteClass>()) {
    document["summary"][std::string(name_of(kind))] = count_in_class(record, kind);
  }
  document.update({{"options",
                    {{"jobs", record.jobs},
                     {"timeout", to_thousandths(record.timeout)},
                     {"calls", names_json(policy.calls)},
                     {"refuse", names_json(policy.refused)},
                     {"allow", names_json(policy.allowed)},
                     {"check", or_null(policy.check)},
                     {"isolation", policy.isolates_files}}},
                   {"clean", record.clean ? end_json(*record.clean) : Json()},
                   {"sites", array_of(record.results, [&](const SiteResult& result) {
                      return result_json(result, policy);
                    })}});
  return dump(document);
}

std::string sweep_junit(const SweepRecord& record) {
  JunitDocument document(record.machine, record.gpu, record.started, record.seconds);
  const pugi::xml_node suite = document.add_suite("sweep " + shell_command(record.command));
  for (const SiteResult& result : record.results) {
    add_site(suite, result, record.policy);
  }
  return std::move(document).finish(record.conclusion, true);
}

}  // namespace cufault
