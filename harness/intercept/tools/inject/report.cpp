#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/inject/report.hpp>
#include <cufault/launcher/program_json.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/json_parts.hpp>

namespace cufault {
namespace {

/// What one rule did in a run.
struct RuleOutcome {
  const Rule* rule;
  InjectCounters::OfRule counts;
  std::vector<Firing> firings;
};

std::string firing_text(const Firing& firing) {
  return detail_lines(
      {{concat("match ", firing.ordinal),
        concat(describe_call(firing.site), " at ", one_line(describe_place(firing.site)),
               firing.damaged_byte ? concat(", byte ", *firing.damaged_byte) : "",
               " (site=", site_id_text(firing.site.id), ')')}});
}

std::string kernels_text(const ShimLog& log) {
  std::vector<std::string> names;
  for (const auto& [name] : log.all<LaunchedKernel>()) {
    if (std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  }
  return names.empty() ? "" : detail_lines({{"kernels", first_few(names, 20)}});
}

std::string outcome_text(const RuleOutcome& outcome, const ShimLog& log) {
  const Rule& rule = *outcome.rule;
  const auto [matched, fired] = outcome.counts;
  const std::string error =
      concat(", with ", error_name(rule.error), is_sticky(rule.error) ? ", sticky" : "");
  return report_line('\'', rule.text, "' fired on ", fired, " of ",
                     count_of(matched, "matching call"),
                     rule.effect == Effect::error && fired > 0 ? error : "") +
         (matched == 0 && !rule.kernel.empty() ? kernels_text(log) : "") +
         first_entries(outcome.firings, max_entries_shown, firing_text, report_prefix);
}

Json firing_json(const Firing& firing) {
  Json object{{"ordinal", firing.ordinal},
              {"process", firing.process},
              {"damaged_byte", or_null(firing.damaged_byte)}};
  object.update(site_json(firing.site));
  return object;
}

Json outcome_json(const RuleOutcome& outcome) {
  const Rule& rule = *outcome.rule;
  Json object = rule_json(rule.text, rule.effect == Effect::error ? rule.error : 0);
  object.update({{"call", name_of(rule.kind)},
                 {"effect", name_of(rule.effect)},
                 {"matched", outcome.counts.matched},
                 {"fired", outcome.counts.fired},
                 {"firings", array_of(outcome.firings, firing_json)}});
  return object;
}

}  // namespace

Json rule_json(const std::string& text, int error) {
  Json object{{"rule", text}};
  add_error(object, error);
  object["sticky"] = is_sticky(error);
  return object;
}

ToolReport report_injection(const std::vector<Rule>& rules, const ProgramRun& run) {
  const auto counters = run.log.counters<InjectCounters>();
  const std::vector<Firing> firings = run.log.all<Firing>();
  ToolReport report{.json = {{"rules", Json::array()}}};
  std::vector<std::string> unfired;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    RuleOutcome outcome{&rules[index], counters.rules.at(index), firings};
    std::erase_if(outcome.firings, [&](const Firing& firing) { return firing.rule != index; });
    report.text += outcome_text(outcome, run.log);
    report.json["rules"].push_back(outcome_json(outcome));
    if (outcome.counts.fired == 0) {
      unfired.push_back(concat('\'', rules[index].text, '\''));
    }
  }
  if (const auto failure = conclude_if_failed(run)) {
    report.conclusion = *failure;
  } else if (!unfired.empty()) {
    report.conclusion = {exit_code::nothing_tested,
                         concat("Not tested: ", first_few(unfired), " never fired.")};
  }
  return report;
}

}  // namespace cufault
