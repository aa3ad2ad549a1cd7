#include <algorithm>
#include <iterator>

#include <cufault/fence/findings.hpp>
#include <cufault/fence/report.hpp>
#include <cufault/launcher/shim_folder.hpp>
#include <cufault/system/host.hpp>

#include "detectors.hpp"
#include "shimmed_case.hpp"

namespace cufault {
namespace {

struct FencedRun {
  Observation observation;
  bool is_conclusive = false;
};

/// Other cases may leave memory allocated when a step fails.
bool checks_leaks(const CaseInfo& info) { return info.sanitizer.tool == Tool::leakcheck; }

std::optional<Report> report_of(const FenceLog& log, const CaseInfo& info) {
  if (!log.redzone_writes.empty()) {
    return Report{Finding::slack_written, describe(log.redzone_writes.front())};
  }
  if (checks_leaks(info) && !log.leaks.empty()) {
    return Report{Finding::leak, "Leaked " + describe(log.leaks.front())};
  }
  return std::nullopt;
}

/// The words before a command that make `cufault fence` do what the detector did.
std::vector<std::string> wrapper_for(const FenceSettings& settings, const CaseInfo& info) {
  std::vector<std::string> words{own_program(), "fence",
                                 "--side",      std::string(name_of(settings.side)),
                                 "--align",     std::to_string(settings.alignment)};
  for (const std::uint64_t site : settings.excepted_sites) {
    words.insert(words.end(), {"--except", site_id_text(site)});
  }
  if (checks_leaks(info)) {
    words.emplace_back("--fail-on-leaks");
  }
  words.emplace_back("--");
  return words;
}

/// The shim's folder is gone when a user reads the command, so `cufault fence` takes its place.
void make_repeatable(Command& command, const FenceSettings& settings, const CaseInfo& info,
                     Role role) {
  for (const char* const name : preloading) {
    command.set.erase(name);
  }
  command.set.merge(variables_for(info, role, Detector::fence));
  const std::vector<std::string> wrapper = wrapper_for(settings, info);
  command.arguments.insert(command.arguments.begin(), wrapper.begin(), wrapper.end());
}

/// Runs the process again for as long as it finds more memory that it has to share.
std::pair<Observation, ShimLog> observe(FenceSettings& settings,
                                        const std::filesystem::path& real_driver,
                                        const SuiteClient& suite, const CaseInfo& info, Role role) {
  constexpr std::size_t max_excepted = 16;
  while (true) {
    ShimPlan plan;
    add_fence_to(plan, settings);
    const ShimFolder shim_folder(plan, real_driver);
    Observation seen =
        suite.observe(with_shim(info, role, Detector::fence, shim_folder), role, Detector::fence);
    ShimLog log = shim_folder.log();
    const std::vector<std::uint64_t> ipc_sites = FenceLog(log).ipc_sites;
    if (ipc_sites.empty() || seen.ending != Ending::finished ||
        settings.excepted_sites.size() >= max_excepted) {
      return {std::move(seen), std::move(log)};
    }
    std::ranges::copy(ipc_sites, std::back_inserter(settings.excepted_sites));
  }
}

FencedRun run_fenced(FenceSettings& settings, const std::filesystem::path& real_driver,
                     const SuiteClient& suite, const CaseInfo& info, Role role) {
  auto [seen, shim_log] = observe(settings, real_driver, suite, info, role);
  const FenceLog log(shim_log);
  make_repeatable(seen.command, settings, info, role);
  seen.report = report_of(log, info);
  if (const auto gap = log.find_gap(); gap && seen.ending == Ending::finished) {
    seen.ending = Ending::skipped;
    seen.detail = describe(*gap);
  }
  if (!shim_log.errors.empty() && seen.ending == Ending::finished) {
    seen.ending = Ending::broken;
    seen.detail = shim_log.errors.front();
  }
  const bool is_conclusive = seen.ending != Ending::finished || seen.report ||
                             !log.faults.empty() || !log.has_guarded_any();
  return {std::move(seen), is_conclusive};
}

}  // namespace

void set_up_fence(CaseOptions& options) {
  const std::filesystem::path real_driver = options.gpu.facts.libcuda;
  if (real_driver.empty()) {
    options.unavailable = "the suite does not say which libcuda it loads, which the fence needs";
    return;
  }
  options.observe = [real_driver](const SuiteClient& suite, const CaseInfo& info, Role role,
                                  Detector) {
    // A case says whether its overrun faults or lands in a redzone, which the alignment decides.
    // It is judged by its error alone, and has no framework.
    FenceSettings settings{
        .alignment = FenceSettings::driver_alignment, .dumps_core = false, .keeps_pools = true};
    FencedRun first = run_fenced(settings, real_driver, suite, info, role);
    if (first.is_conclusive) {
      return std::move(first.observation);
    }
    settings.side = FenceSide::start;
    FencedRun second = run_fenced(settings, real_driver, suite, info, role);
    const bool fails_only_there =
        failed_step(first.observation) == nullptr && failed_step(second.observation) != nullptr;
    return std::move((second.is_conclusive || fails_only_there ? second : first).observation);
  };
}

}  // namespace cufault
