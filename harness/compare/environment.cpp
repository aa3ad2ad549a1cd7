#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>

#include <cufault/base/text.hpp>
#include <cufault/compare/diff.hpp>

namespace cufault {
namespace {

/// Without their counts, which depend on timing.
std::string xid_numbers(const Xids& xids) {
  std::vector<std::string> numbers(xids.seen.size());
  std::ranges::transform(xids.seen, numbers.begin(), [](auto seen) { return concat(seen.xid); });
  return numbers.empty() && xids.source != XidSource::unknown ? "none" : join(numbers, ", ");
}

std::string build_of(const StoredRecord& record, const std::string& suite) {
  constexpr std::size_t enough_digits = 12;
  const auto found = record.suites.find(suite);
  return found == record.suites.end() ? "" : found->second.build.substr(0, enough_digits);
}

bool builds_differ(const StoredRecord& before, const StoredRecord& after) {
  const auto differs = [](const std::string& one, const std::string& other) {
    return !one.empty() && !other.empty() && one != other;
  };
  return differs(before.fact("runtime"), after.fact("runtime")) ||
         differs(before.fact("cufault"), after.fact("cufault")) ||
         std::ranges::any_of(after.suites, [&](const auto& suite) {
           return differs(build_of(before, suite.first), build_of(after, suite.first));
         });
}

}  // namespace

std::vector<FactChange> compare_environments(const StoredRecord& before,
                                             const StoredRecord& after) {
  std::vector<FactChange> facts;
  const auto add = [&](const std::string& name) {
    facts.push_back({name, before.fact(name), after.fact(name)});
  };
  std::ranges::for_each(fact_names, add);
  add("budget");
  auto facts_of_either = before.facts;
  facts_of_either.insert(after.facts.begin(), after.facts.end());
  for (const auto& [name, value] : facts_of_either) {
    if (name.starts_with("CUDA_")) {
      add(name);
    }
  }
  std::map<std::string, FactChange> software;
  for (const auto& [name, version] : before.software) {
    software[name] = {name, version, ""};
  }
  for (const auto& [name, version] : after.software) {
    software.try_emplace(name, FactChange{name, "", ""}).first->second.after = version;
  }
  std::ranges::move(std::views::values(software), std::back_inserter(facts));
  for (const auto& [name, suite] : after.suites) {
    facts.push_back({"build of " + name, build_of(before, name), build_of(after, name)});
  }
  facts.push_back({"selection", describe(before.selection), describe(after.selection)});
  facts.push_back({"xids", xid_numbers(before.xids), xid_numbers(after.xids)});
  std::erase_if(facts, [](const FactChange& fact) { return fact.before == fact.after; });
  return facts;
}

std::vector<std::string> warnings_about(const StoredRecord& record) {
  std::vector<std::string> warnings;
  if (!record.fact("driver_dir").empty()) {
    warnings.emplace_back(
        "--driver-dir tries a user-mode driver only: the kernel module was not under test");
  }
  if (record.fact("gpu").empty()) {
    warnings.emplace_back("the run had no GPU");
    return warnings;
  }
  if (record.xids.source == XidSource::unknown && record.format != Format::trace) {
    warnings.emplace_back("the run's Xids are unknown");
  }
  std::vector<std::string> unchecked;
  for (const StoredResult& result : *record.results) {
    if (result.could_not_check) {
      unchecked.push_back(result.key.name);
    }
  }
  if (!unchecked.empty()) {
    warnings.push_back(concat("the answers of ", first_few(unchecked),
                              " were not checked; the run's record says why"));
  }
  return warnings;
}

std::vector<std::string> warnings_about(const StoredRecord& before, const StoredRecord& after) {
  std::vector<std::string> warnings;
  if (builds_differ(before, after)) {
    warnings.emplace_back(
        "the suite's build differs, so a change may come from the build and not the driver");
  }
  if (before.fact("gpu") != after.fact("gpu")) {
    warnings.emplace_back("the records are not of the same model of GPU");
  } else if (after.format == Format::bench && before.fact("uuid") != after.fact("uuid")) {
    warnings.emplace_back("the times are of two different GPUs");
  }
  return warnings;
}

}  // namespace cufault
