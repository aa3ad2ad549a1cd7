// The fence's coverage, its record and its conclusion.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/fence/findings.hpp>
#include <cufault/fence/report.hpp>
#include <cufault/intercept/frameworks.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/json_parts.hpp>

namespace cufault {
namespace {

std::string size_text(std::uint64_t bytes) {
  return bytes >= std::uint64_t{10} << 20U ? mebibytes(bytes) : count_of(bytes, "byte");
}

std::string coverage_text(const FenceLog& log, const FenceSettings& settings) {
  const FenceCounters& counters = log.counters;
  std::string text =
      report_line("fenced ", count_of(counters.fenced.count, "allocation"), " at the ",
                  name_of(settings.side), ", aligned to ", settings.alignment, " bytes");
  for (const Unfenced reason : all_values<Unfenced>()) {
    if (const std::uint64_t count = counters.unfenced_for(reason).count; count > 0) {
      text += report_line(has_redzones(reason) ? "only redzones around " : "could not fence ",
                          count_of(count, "allocation"), ": ", describe(reason));
    }
  }
  if (const GuardedShare share = log.share(); share.bytes > 0) {
    text +=
        report_line("guarded ", share.percent(), "% of the program's ", size_text(share.bytes),
                    " of device memory", log.pools.empty() ? "" : ", but a pool only as a whole");
  }
  if (counters.unfilled > 0) {
    text += report_line(count_of(counters.unfilled, "allocation"),
                        " had no redzones, since the fence's own kernel could not run");
  }
  if (counters.unchecked_processes > 0) {
    text += report_line("a process ended without exit(), so what it had not freed is unchecked");
  }
  return text;
}

Json place_json(const CallSite& site) { return with_stack(Json::object(), site); }

Json logged_place_json(std::uint64_t id, const FenceLog& log) {
  return id != 0 ? place_json(log.stack(id)) : Json();
}

Json fault_json(const FaultStory& story, const FenceLog& log) {
  const KernelFault& fault = story.fault;
  const auto allocation_json = [&](const FaultAllocation& allocation) {
    return with_stack({{"bytes", or_null(allocation.site.bytes)},
                       {"offset", or_null(allocation.offset)},
                       {"freed", logged_place_json(allocation.free_stack, log)}},
                      allocation.site);
  };
  Json access;
  if (fault.access) {
    access = {{"kind", name_of(*fault.access)},
              {"space", name_of(fault.space)},
              {"bytes", or_null(fault.access_bytes)},
              {"address", fault.address ? Json("0x" + hex_digits(*fault.address, 1)) : Json()}};
  }
  Json object;
  add_error(object, fault.error);
  object.update({{"function", text_or_null(fault.function)},
                 {"kernels", array_of(fault.kernels, text_or_null)},
                 {"more_kernels", fault.more_kernels},
                 {"device", story.device.stack.empty() ? Json() : place_json(story.device)},
                 {"block", or_null(fault.block)},
                 {"thread", fault.is_thread_exact ? or_null(fault.thread) : Json()},
                 {"access", access},
                 {"launch", logged_place_json(fault.launch_stack, log)},
                 {"allocations", array_of(story.allocations, allocation_json)}});
  return with_stack(std::move(object), fault.site);
}

Json redzone_json(const RedzoneWrite& write, const FenceLog& log) {
  return with_stack({{"bytes", or_null(write.site.bytes)},
                     {"offset", write.offset},
                     {"changed", write.changed},
                     {"kernel", write.more_kernels ? Json() : text_or_null(write.kernel)},
                     {"launch", logged_place_json(write.launch_stack, log)}},
                    write.site);
}

Json leak_json(const Leak& leak) {
  return with_stack({{"count", leak.count}, {"bytes", leak.bytes}}, leak.site);
}

Json pool_json(const EvidentPool& pool) {
  return with_stack(
      {{"framework", text_or_null(pool.framework)}, {"bytes", or_null(pool.site.bytes)}},
      pool.site);
}

Json fence_json(const FenceLog& log, const FenceSettings& settings) {
  Json unfenced = Json::array();
  for (const Unfenced reason : all_values<Unfenced>()) {
    if (const auto [count, bytes] = log.counters.unfenced_for(reason); count > 0) {
      unfenced.push_back({{"reason", name_of(reason)},
                          {"count", count},
                          {"bytes", bytes},
                          {"redzones", has_redzones(reason)}});
    }
  }
  const GuardedShare share = log.share();
  return {{"options",
           {{"side", name_of(settings.side)},
            {"alignment", settings.alignment},
            {"blocking", settings.blocking},
            {"max_extra_bytes", or_null(settings.max_extra_bytes)},
            {"except", array_of(settings.excepted_sites, site_id_text)},
            {"fail_on_leaks", settings.fails_on_leaks},
            {"keep_pools", settings.keeps_pools},
            {"guards", settings.guards},
            {"reuse", settings.reuses},
            {"core_dump", settings.dumps_core},
            {"min_coverage_percent", settings.min_coverage_percent}}},
          {"fenced", log.counters.fenced.count},
          {"unfenced", unfenced},
          {"coverage",
           {{"bytes", share.bytes},
            {"guard_page_bytes", share.with_guard_pages},
            {"redzone_bytes", share.with_redzones},
            {"percent", share.percent()}}},
          {"pools", array_of(log.pools, pool_json)},
          {"checked_at_exit", log.counters.unchecked_processes == 0},
          {"faults", array_of(log.faults, [&](const auto& each) { return fault_json(each, log); })},
          {"slack_writes",
           array_of(log.redzone_writes, [&](const auto& each) { return redzone_json(each, log); })},
          {"leaks", array_of(log.leaks, leak_json)}};
}

std::string ipc_remedy(const FenceLog& log) {
  std::vector<std::string> sites(log.ipc_sites.size());
  std::ranges::transform(log.ipc_sites, sites.begin(), site_id_text);
  return concat(
      "Fenced memory cannot be shared with another process. To leave those allocations out, add "
      "--except ",
      join(sites, ","));
}

std::string pool_remedy(const EvidentPool& pool) {
  constexpr std::string_view otherwise = ", or accept that with --keep-pools.";
  const auto* const framework = std::ranges::find(frameworks, pool.framework, &Framework::name);
  if (framework != frameworks.end()) {
    return concat("Not tested: overruns inside ", pool.framework,
                  "'s memory pool, which stayed on. ", framework->remedy, otherwise);
  }
  return concat("Not tested: overruns inside what seems to be a memory pool, the ",
                size_text(pool.site.bytes.value_or(0)), " from ", describe_location(pool.site),
                ". Give each buffer a cudaMalloc of its own", otherwise);
}

std::string share_remedy(const FenceLog& log) {
  Unfenced largest = Unfenced::mapped;
  const auto bytes_of = [&](Unfenced reason) {
    return counts_in_share(reason) && !has_redzones(reason)
               ? log.counters.unfenced_for(reason).peak_bytes
               : 0;
  };
  for (const Unfenced reason : all_values<Unfenced>()) {
    largest = bytes_of(reason) > bytes_of(largest) ? reason : largest;
  }
  return concat("Only ", log.share().percent(), "% of the memory was guarded. Most of the rest is ",
                describe(largest), ": allocate it with cudaMalloc",
                largest == Unfenced::graph ? " before the capture" : "",
                ", or accept that with --min-coverage ", log.share().percent(), '.');
}

/// Why a run that found nothing is no pass.
std::optional<std::string> find_unchecked(const FenceLog& log, const FenceSettings& settings) {
  if (!log.pools.empty() && !settings.keeps_pools) {
    return pool_remedy(log.pools.front());
  }
  if (log.find_gap() || log.counters.unchecked_processes > 0 || log.counters.unfilled > 0) {
    return "Nothing was found, but not all was checked.";
  }
  if (log.share().percent() < settings.min_coverage_percent) {
    return share_remedy(log);
  }
  return std::nullopt;
}

Conclusion conclude_fence(const FenceLog& log, const ProgramRun& run,
                          const FenceSettings& settings) {
  if (!log.faults.empty() || !log.redzone_writes.empty()) {
    return {exit_code::finding, ""};
  }
  if (!settings.guards) {
    return run.log.gpu ? Conclusion{}
                       : Conclusion{exit_code::nothing_tested,
                                    "Nothing was tested: the program did not use a GPU."};
  }
  if (log.has_texture_in_graph) {
    return {exit_code::unhealthy,
            "A graph ran beside a texture on memory that the fence had aligned to less than a "
            "texture needs, so it may have read old values. Add --align 512"};
  }
  const auto failure = conclude_if_failed(run);
  // A library that can do without IPC just takes another route.
  if (failure && !log.ipc_sites.empty()) {
    return {exit_code::unhealthy, ipc_remedy(log)};
  }
  if (settings.fails_on_leaks && !log.leaks.empty()) {
    return {exit_code::finding, ""};
  }
  if (!log.has_guarded_any()) {
    return {exit_code::nothing_tested, "Nothing was tested: no allocation was fenced."};
  }
  if (failure) {
    return *failure;
  }
  const auto unchecked = find_unchecked(log, settings);
  return unchecked ? Conclusion{exit_code::nothing_tested, *unchecked} : Conclusion{};
}

}  // namespace

void add_fence_to(ShimPlan& plan, const FenceSettings& settings) {
  if (settings.guards) {
    plan.add(settings);
  } else {
    plan.add(FaultWatchSettings{settings.dumps_core});
  }
  if (settings.blocking) {
    plan.environment["CUDA_LAUNCH_BLOCKING"] = "1";
  }
  if (settings.keeps_pools || !settings.guards) {
    return;
  }
  plan.python_startup = "python_startup.py";
  plan.environment["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false";  // Or JAX takes most of the card.
  for (const Framework& framework : frameworks) {
    if (framework.value != nullptr) {
      plan.environment[framework.variable] = framework.value;
    }
  }
}

ToolReport fence_report(const ProgramRun& run, const FenceSettings& settings) {
  const FenceLog log(run.log);
  ToolReport report{.text = settings.guards ? coverage_text(log, settings) : "",
                    .json = fence_json(log, settings),
                    .findings = findings_of(log, settings),
                    .conclusion = conclude_fence(log, run, settings)};
  if (!log.ipc_sites.empty() && report.conclusion.reason != ipc_remedy(log)) {
    report.text += report_line(ipc_remedy(log));
  }
  return report;
}

}  // namespace cufault
