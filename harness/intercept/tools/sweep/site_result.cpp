#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/sweep/site_result.hpp>

namespace cufault {

std::string call_names(const std::set<CallKind>& calls) {
  std::vector<std::string> names(calls.size());
  std::ranges::transform(calls, names.begin(), [](CallKind kind) { return name_of(kind); });
  return join(names, ",");
}

std::vector<CallSite> choose_sites(const std::vector<ListedSite>& listed,
                                   const SweepPolicy& policy) {
  std::vector<CallSite> chosen;
  std::set<std::uint64_t> ids;
  std::set<std::pair<std::string, std::vector<Frame>>> launches;
  for (const auto& [site] : listed) {
    std::vector<Frame> lines = site.stack;
    for (Frame& frame : lines) {
      frame.offset = frame.line != 0 ? 0 : frame.offset;
    }
    if (policy.calls.contains(site.kind) && ids.insert(site.id).second &&
        (site.kernel.empty() || launches.emplace(site.kernel, std::move(lines)).second)) {
      chosen.push_back(site);
    }
  }
  return chosen;
}

Rule rule_for(const CallSite& site, const SweepPolicy& policy) {
  // After a sticky error nothing more is launched, so no kernel can wait for what was left out.
  const bool is_default = site.kind == CallKind::init || site.kind == CallKind::alloc ||
                          policy.refused.contains(site.kind);
  const int error = is_default ? default_error(site.kind) : error_code::launch_failure;
  return parse_rule(concat(name_of(site.kind), ":site=", site_id_text(site.id),
                           ",nth=1,error=", error_name(error)));
}

std::optional<Rule> real_fault_rule_for(const CallSite& site, const SweepPolicy& policy) {
  using enum CallKind;
  if ((site.kind != launch && site.kind != copy && site.kind != sync) ||
      policy.refused.contains(site.kind)) {
    return std::nullopt;
  }
  Rule rule = parse_rule(
      concat(name_of(site.kind), ":site=", site_id_text(site.id), ",nth=1,illegal-address"));
  rule.error = error_code::illegal_address;
  return rule;
}

int follow_on_error(const ProgramRun& run, const Rule& rule, const ShimLog& clean) {
  const std::uint64_t error = run.log.counters<ResultCounters>().pointer_error;
  const bool is_new = error != clean.counters<ResultCounters>().pointer_error;
  return is_new && rule.effect == Effect::error && !is_sticky(rule.error) ? static_cast<int>(error)
                                                                          : 0;
}

SiteClass classify(const ProgramRun& run, bool is_right) {
  if (run.log.counters<InjectCounters>().rules.front().fired == 0) {
    return SiteClass::not_reached;
  }
  if (run.end.hung()) {
    return SiteClass::hung;
  }
  if (run.end.crashed()) {
    return SiteClass::crashed;
  }
  if (!is_right) {
    return SiteClass::ignored;
  }
  return run.end.succeeded() ? SiteClass::recovered : SiteClass::reported;
}

int choose_sweep_jobs(std::optional<int> requested, int cores, const ShimLog& clean) {
  const GpuFacts gpu = clean.gpu.value_or(GpuFacts{});
  if (gpu.exclusive) {
    return 1;
  }
  constexpr std::uint64_t context_bytes = std::uint64_t{1} << 30U;
  const auto counters = clean.counters<SiteListCounters>();
  const std::uint64_t taken = counters.min_free_memory == 0
                                  ? 0
                                  : gpu.memory - std::min(counters.min_free_memory, gpu.memory);
  const std::uint64_t fit = gpu.memory / (taken + counters.managed_bytes + context_bytes);
  // By default half of the GPU stays free: a real lack of memory would look like an injected one.
  const auto wanted = static_cast<std::uint64_t>(requested.value_or(std::min(cores, 8)));
  return std::max(static_cast<int>(std::min(wanted, requested ? fit : fit / 2)), 1);
}

Conclusion conclude_sweep(const std::vector<SiteResult>& results, const SweepPolicy& policy) {
  for (const SiteResult& each : results) {
    if (!each.gpu_hang.empty()) {
      return {exit_code::unhealthy, concat("Before the sweep was resumed, ", each.gpu_hang, '.')};
    }
  }
  if (std::ranges::any_of(results, [&](const auto& each) { return policy.fails(each.outcome); })) {
    return {exit_code::finding, ""};
  }
  if (results.empty()) {
    return {exit_code::nothing_tested,
            "Nothing was tested: the program made no call of the chosen kinds."};
  }
  std::size_t tried = 0;
  std::size_t missed = 0;
  for (const SiteResult& each : results) {
    if (each.outcome == SiteClass::not_reached && !each.end.succeeded()) {
      return {exit_code::nothing_tested,
              concat("The program is not repeatable: with no fault, it ", each.end.text, " before ",
                     describe_location(each.site), ".")};
    }
    missed += each.outcome == SiteClass::not_reached ? 1 : 0;
    // Every run starts CUDA, so that shows little.
    const bool is_start = each.site.kind == CallKind::init || each.site.kind == CallKind::module;
    tried += each.outcome != SiteClass::not_reached && !is_start ? 1 : 0;
  }
  if (missed > 0 && tried == 0) {
    return {exit_code::nothing_tested,
            "Nothing was tested: no site past CUDA's start was reached again."};
  }
  if (missed > 0 && !policy.allowed.contains(SiteClass::not_reached)) {
    return {exit_code::nothing_tested,
            concat("Not tested: ", missed, " of ", count_of(results.size(), "site"),
                   ", which the program did not reach again. Make its runs repeatable, or pass "
                   "--allow not_reached.")};
  }
  return {};
}

}  // namespace cufault
