#include <algorithm>

#include <cufault/model/error_codes.hpp>
#include <cufault/model/sweep.hpp>
#include <cufault/model/text.hpp>

namespace cufault {

std::vector<CallSite> choose_sites(const std::vector<CallSite>& seen, const SweepPolicy& policy) {
  std::vector<CallSite> chosen;
  std::set<std::tuple<CallKind, std::string, std::vector<Frame>>> places;
  for (const CallSite& site : seen) {
    std::vector<Frame> lines = site.stack;
    for (Frame& frame : lines) {
      frame.offset = frame.line != 0 ? 0 : frame.offset;
    }
    if (policy.calls.contains(site.kind) &&
        places.emplace(site.kind, site.function, std::move(lines)).second) {
      chosen.push_back(site);
    }
  }
  return chosen;
}

Rule rule_for(const CallSite& site, const SweepPolicy& policy) {
  // After a sticky error nothing more is launched, so no kernel can wait for what was left out.
  const bool is_usual = site.kind == CallKind::init || site.kind == CallKind::alloc ||
                        policy.refused.contains(site.kind);
  const int error = is_usual ? usual_error(site.kind) : error_code::launch_failure;
  return parse_rule(concat(name_of(site.kind), ":site=", site_id_text(site.id),
                           ",nth=1,error=", error_name(error)));
}

SiteClass classify(const ProgramRun& run, bool output_is_right) {
  if (run.log.counters.rules.front().fired == 0) {
    return SiteClass::not_reached;
  }
  if (run.end.hung()) {
    return SiteClass::hung;
  }
  if (run.end.crashed()) {
    return SiteClass::crashed;
  }
  if (!run.end.succeeded()) {
    return SiteClass::reported;
  }
  return output_is_right ? SiteClass::recovered : SiteClass::ignored;
}

std::string explain(const SiteResult& result, const SweepPolicy& policy) {
  const std::string ended = "it " + result.end.text;
  switch (result.outcome) {
    case SiteClass::recovered:
      return ended + (policy.check ? ", and passed the check" : ", and printed the same output");
    case SiteClass::ignored:
      return ended + (policy.check ? ", and failed the check" : ", and printed other output");
    case SiteClass::not_reached: return ended + " without making this call";
    case SiteClass::reported:
    case SiteClass::crashed:
    case SiteClass::hung: break;
  }
  return ended;
}

std::size_t count_in_class(const std::vector<SiteResult>& results, SiteClass kind) {
  return static_cast<std::size_t>(std::ranges::count(results, kind, &SiteResult::outcome));
}

int choose_sweep_jobs(std::optional<int> requested, int cores, const ShimLog& clean) {
  const GpuFacts gpu = clean.gpu.value_or(GpuFacts{});
  if (gpu.exclusive) {
    return 1;
  }
  if (requested) {
    return *requested;
  }
  // Half of the card is left alone: a real lack of memory would pass for an injected one.
  constexpr std::uint64_t context_bytes = std::uint64_t{1} << 30U;
  constexpr std::uint64_t most = 8;
  const std::uint64_t fit = gpu.memory / 2 / (clean.counters.most_memory_taken + context_bytes);
  return std::max(std::min(cores, static_cast<int>(std::min(fit, most))), 1);
}

Conclusion conclude_sweep(const std::vector<SiteResult>& results, const SweepPolicy& policy) {
  if (std::ranges::any_of(results, [&](const auto& each) { return policy.fails(each.outcome); })) {
    return {exit_code::finding, ""};
  }
  if (count_in_class(results, SiteClass::not_reached) == results.size()) {
    return {exit_code::nothing_tested,
            results.empty() ? "Nothing was tested: the program made no call of the chosen kinds."
                            : "Nothing was tested: no site was reached again."};
  }
  return {};
}

}  // namespace cufault
