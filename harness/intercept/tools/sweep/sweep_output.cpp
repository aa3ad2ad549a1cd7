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
                 {"replay", result.replay},
                 {"gpu_hang", text_or_null(result.gpu_hang)}});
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

Json selection_json(const SweepRecord& record) {
  const auto& [sites, except, shard] = record.selection;
  return {{"partial", record.is_partial()},
          {"found", record.found},
          {"sites", sites},
          {"except", except},
          {"shard", shard ? Json(concat(shard->index, '/', shard->count)) : Json()}};
}

/// "3 of 12 call sites", or "12 call sites".
std::string planned_text(const SweepRecord& record) {
  return record.is_partial() ? concat(record.planned, " of ", count_of(record.found, "call site"))
                             : count_of(record.planned, "call site");
}

std::string partial_text(const SweepRecord& record) {
  std::vector<std::string> flags{selection_flags(record.selection)};
  if (record.policy.calls.size() < all_values<CallKind>().size()) {
    flags.insert(flags.begin(), "--calls " + call_names(record.policy.calls));
  }
  std::erase(flags, "");
  return one_line(concat(planned_text(record), ", selected by ", join(flags, " ")));
}

}  // namespace

std::string site_line(const CallSite& site) {
  std::string line =
      concat(site_id_text(site.id), "  ", describe_location(site), "  ", describe_call(site));
  // The sites of a helper differ only in its callers.
  const std::vector<Frame> frames = shown_frames(site);
  for (std::size_t index = 1; index < frames.size(); ++index) {
    line += concat(index == 1 ? "  from " : ", ", describe(frames[index]));
  }
  return one_line(line) + '\n';
}

std::string sweep_heading(const SweepRecord& record) {
  return machine_lines(record.machine, record.gpu) +
         fmt::format("{}, {} at a time, each for up to {} s\n", planned_text(record), record.jobs,
                     record.timeout) +
         (record.resumed > 0
              ? concat("Resuming after ", count_of(record.resumed, "finished site"), "\n\n")
              : "\n");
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
  if (record.is_partial() && !record.results.empty()) {
    text += "Partial sweep: " + partial_text(record) + '\n';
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
  document.update(
      {{"options",
        {{"jobs", record.jobs},
         {"timeout", to_thousandths(record.timeout)},
         {"calls", names_json(policy.calls)},
         {"refuse", names_json(policy.refused)},
         {"allow", names_json(policy.allowed)},
         {"check", or_null(policy.check)},
         {"isolation", policy.isolates_files}}},
       {"selection", selection_json(record)},
       {"program_files", array_of(record.program_files,
                                  [](const ProgramFile& file) {
                                    return Json{{"path", file.path}, {"digest", file.digest}};
                                  })},
       {"resumed", record.resumed},
       {"clean", record.clean ? end_json(*record.clean) : Json()},
       {"sites", array_of(record.results,
                          [&](const SiteResult& result) { return result_json(result, policy); })}});
  return dump(document);
}

std::string sweep_junit(const SweepRecord& record) {
  JunitDocument document(record.machine, record.gpu, record.started, record.seconds);
  const pugi::xml_node suite = document.add_suite("sweep " + shell_command(record.command));
  if (record.is_partial()) {
    const pugi::xml_node property = suite.child("properties").append_child("property");
    set(property, "name", "partial");
    set(property, "value", partial_text(record));
  }
  for (const SiteResult& result : record.results) {
    add_site(suite, result, record.policy);
  }
  return std::move(document).finish(record.conclusion, true);
}

}  // namespace cufault
