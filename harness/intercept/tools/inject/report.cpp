#include "report.hpp"

#include <algorithm>
#include <cstddef>
#include <string>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/json_parts.hpp>

namespace cufault {
namespace {

std::string firing_text(const Firing& firing) {
  return format_details(
      {{concat("match ", firing.ordinal),
        concat(describe_call(firing.site), " at ", one_line(describe_location(firing.site)),
               firing.corrupted_byte ? concat(", byte ", *firing.corrupted_byte) : "",
               " (site=", site_id_text(firing.site.id), ')')}},
      4);
}

std::string kernels_text(const ShimLog& log) {
  std::vector<std::string> names;
  for (const auto& [name] : log.all<LaunchedKernel>()) {
    if (std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  }
  return names.empty() ? "" : format_details({{"kernels", first_few(names, 20)}}, 4);
}

std::string rule_text(const Rule& rule, InjectCounters::OfRule counts, const ShimLog& log) {
  const std::string error =
      concat(", with ", error_name(rule.error), is_sticky(rule.error) ? ", sticky" : "");
  return report_line('\'', rule.text, "' fired on ", counts.fired, " of ",
                     count_of(counts.matched, "matching call"),
                     rule.effect == Effect::error && counts.fired > 0 ? error : "") +
         (counts.matched == 0 && !rule.kernel.empty() ? kernels_text(log) : "");
}

Json firing_json(const Firing& firing) {
  Json object{{"ordinal", firing.ordinal},
              {"process", firing.process},
              {"damaged_byte", or_null(firing.corrupted_byte)}};
  object.update(site_json(firing.site));
  return object;
}

Json rule_json(const Rule& rule, InjectCounters::OfRule counts,
               const std::vector<Firing>& firings) {
  const int error = rule.effect == Effect::error ? rule.error : 0;
  Json object{{"rule", rule.text}};
  add_error(object, error);
  object.update({{"sticky", is_sticky(error)},
                 {"call", name_of(rule.kind)},
                 {"effect", name_of(rule.effect)},
                 {"matched", counts.matched},
                 {"fired", counts.fired},
                 {"firings", array_of(firings, firing_json)}});
  return object;
}

}  // namespace

ToolReport inject_report(const ProgramRun& run, const std::vector<Rule>& rules) {
  ToolReport report{.json = {{"rules", Json::array()}}};
  std::vector<std::string> unfired;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    const Rule& rule = rules[index];
    const InjectCounters::OfRule counts = run.log.counters<InjectCounters>().rules.at(index);
    std::vector<Firing> firings = run.log.all<Firing>();
    std::erase_if(firings, [&](const Firing& firing) { return firing.rule != index; });
    report.text += rule_text(rule, counts, run.log) +
                   first_entries(firings, max_entries_shown, firing_text, report_prefix);
    report.json["rules"].push_back(rule_json(rule, counts, firings));
    if (counts.fired == 0) {
      unfired.push_back(concat('\'', rule.text, '\''));
    }
  }
  if (!unfired.empty()) {
    report.conclusion = conclude_if_failed(run).value_or(Conclusion{
        exit_code::nothing_tested, concat("Not tested: ", first_few(unfired), " never fired.")});
  }
  return report;
}

}  // namespace cufault
