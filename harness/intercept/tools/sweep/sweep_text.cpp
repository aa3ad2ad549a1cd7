#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/launcher/site_text.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/machine.hpp>
#include <cufault/sweep/sweep_output.hpp>

namespace cufault {
namespace {

std::string heading(const SitesChosen& event) {
  const SweepRecord& record = *event.record;
  return machine_lines(record.machine, record.gpu) +
         fmt::format("{}, {} at a time, each for up to {} s\n\n",
                     count_of(record.planned, "call site"), record.jobs, record.timeout);
}

std::string site_lines(const SiteFinished& event, std::size_t finished) {
  const auto& [record, result] = event;
  const std::string planned = concat(record->planned);
  const std::string line = fmt::format("[{:>{}}/{}] {:<11} {}  {}", finished, planned.size(),
                                       planned, name_of(result->outcome),
                                       describe_place(result->site), describe_call(result->site));
  if (!record->policy.fails(result->outcome)) {
    return one_line(line) + '\n';
  }
  std::vector<Detail> details = details_of(*result);
  details.insert(details.begin() + 1, {"outcome", result->reason});
  return one_line(line) + '\n' + format_details(details, 4) + '\n';
}

}  // namespace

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

std::string sweep_text(const SweepEvent& event, std::size_t finished) {
  const auto* const site = std::get_if<SiteFinished>(&event);
  return site != nullptr ? site_lines(*site, finished) : heading(std::get<SitesChosen>(event));
}

std::string sweep_summary(const SweepRecord& record) {
  std::string text;
  std::vector<std::string> counts;
  for (const SiteClass kind : all_values<SiteClass>()) {
    counts.push_back(concat(count_in_class(record.results, kind), ' ', name_of(kind)));
  }
  for (const SiteResult& result : record.results) {
    if (record.policy.fails(result.outcome)) {
      text += one_line(fmt::format("{:<7} {}  {}", name_of(result.outcome),
                                   describe_place(result.site), describe_call(result.site))) +
              '\n';
    }
  }
  if (!record.results.empty()) {
    const std::size_t not_tried = record.planned - record.results.size();
    text = fmt::format("\n{}{}{} in {:.1f} s\n", text, join(counts, ", "),
                       not_tried > 0 ? concat(", ", not_tried, " not tested") : "", record.seconds);
  }
  text += notes_of(record);
  const std::string& reason = record.conclusion.reason;
  return reason.empty() ? text : text + one_line(reason) + '\n';
}

}  // namespace cufault
