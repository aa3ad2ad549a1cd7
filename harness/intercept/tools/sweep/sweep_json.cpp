
#include <cufault/inject/report.hpp>
#include <cufault/launcher/program_json.hpp>
#include <cufault/sweep/sweep_output.hpp>

namespace cufault {
namespace {

template <class Values>
Json names_json(const Values& values) {
  return array_of(values, [](auto value) { return name_of(value); });
}

Json result_json(const SiteResult& result, const SweepPolicy& policy) {
  Json object = site_json(result.site);
  object.update(rule_json(result.rule.text, result.rule.error));
  object.update({{"class", name_of(result.outcome)},
                 {"failed", policy.fails(result.outcome)},
                 {"reason", result.reason},
                 {"program", end_json(result.end)},
                 {"replay", result.replay}});
  return object;
}

}  // namespace

std::string sweep_json(const SweepRecord& record) {
  const SweepPolicy& policy = record.policy;
  Json document = envelope("cufault-sweep", record);
  document["summary"]["planned"] = record.planned;
  for (const SiteClass kind : all_values<SiteClass>()) {
    document["summary"][std::string(name_of(kind))] = count_in_class(record.results, kind);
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

}  // namespace cufault
