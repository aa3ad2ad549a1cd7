// The host half of `inject`: its rules and its report.

#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/launcher/tool_command.hpp>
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

class InjectTool final : public HostTool {
 public:
  explicit InjectTool(const FlagValues& flags) : settings_{flags.all("RULE")} {
    if (settings_.rules.empty() || settings_.rules.size() > max_rules) {
      throw CommandError(exit_code::usage, concat("inject takes from 1 to ", max_rules,
                                                  " rules, such as alloc:nth=2; see --help"));
    }
    rules_.resize(settings_.rules.size());
    std::ranges::transform(settings_.rules, rules_.begin(), parse_rule);
  }

  void add_to(ShimPlan& plan) const override { plan.add(settings_); }

  [[nodiscard]] bool injects_failures() const override { return true; }

  [[nodiscard]] ToolReport report(const ProgramRun& run) const override {
    ToolReport report{.json = {{"rules", Json::array()}}};
    std::vector<std::string> unfired;
    for (std::size_t index = 0; index < rules_.size(); ++index) {
      const Rule& rule = rules_[index];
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

 private:
  InjectSettings settings_;
  std::vector<Rule> rules_;
};

ToolCommand inject_command() {
  return {.name = "inject",
          .description = "Make chosen CUDA calls fail in a program that is not rebuilt",
          .flags = {{.name = "RULE", .help = "CALL or CALL:PART,PART..."}},
          .help = R"(Calls:    init alloc copy launch sync module peer
Which:    kernel=NAME (with *)  size=4000, 1M.. or 1M..2G  to=device|host  site=ID
When:     nth=N  from=N  p=0.01 with seed=N  (default: every one)
Effects:  error=NAME|NUMBER|oom|ecc|off-bus|launch-timeout|driver-mismatch
          assert  illegal-address  delay=50ms  flip  nan[=f16|bf16|f32|f64] with at=N
          (default: the error that such a call most often gives)

Examples:
  cufault inject alloc:size=1G.. -- python3 train.py
  cufault inject 'launch:kernel=*softmax*,nth=3,assert' -- ./server
  cufault inject sync:p=0.01,seed=7,error=ecc copy:to=host,nth=1,nan -- ./solver

Exit codes:
  0 every rule fired, whatever status the program gave   1 it crashed or hung   2 bad usage
  3 a rule never fired, or no GPU   4 an effect failed, or the GPU is unhealthy
  128+N interrupted by signal N)"};
}

const CommandRegistration<InjectTool> inject_registration(inject_command);

}  // namespace
}  // namespace cufault
