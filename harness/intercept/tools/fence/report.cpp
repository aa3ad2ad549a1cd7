#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/base/function_name.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/fence/report.hpp>
#include <cufault/launcher/tool_command.hpp>
#include <cufault/launcher/tool_output.hpp>
#include <cufault/record/json_parts.hpp>

namespace cufault {
namespace {

std::string suspects_of(const KernelFault& fault, bool blocking) {
  std::vector<std::string> names(fault.kernels.size());
  std::ranges::transform(fault.kernels, names.begin(), [](const std::string& kernel) {
    return kernel.empty() ? "a graph or an unnamed kernel" : bare_name(kernel);
  });
  if (names.empty()) {
    return "a kernel whose launch was not seen";
  }
  if (names.size() == 1 && !fault.more_kernels) {
    return names.front();
  }
  return concat("one of ", join(names, ", "), fault.more_kernels ? " or an earlier kernel" : "",
                blocking ? "" : "; --blocking names it");
}

std::vector<ToolFinding> findings_of(const FenceLog& log, const FenceSettings& settings) {
  std::vector<ToolFinding> findings;
  for (const KernelFault& fault : log.faults) {
    const bool has_one_suspect = fault.kernels.size() == 1 && !fault.more_kernels;
    findings.push_back(
        {.kind = "fault",
         .message = concat(error_name(fault.error), " in ", suspects_of(fault, settings.blocking)),
         .kernel = has_one_suspect ? fault.kernels.front() : "",
         .details = {{"seen by",
                      fault.function.empty() ? "no call of the program's" : fault.function}},
         .site = fault.site});
  }
  for (const RedzoneWrite& write : log.redzone_writes) {
    findings.push_back({.kind = "redzone_write",
                        .message = describe(write),
                        .kernel = write.kernel,
                        .site_label = "allocated",
                        .site = write.site});
    if (!settings.blocking) {
      findings.back().details["kernel"] = "unknown; --blocking names it";
    }
  }
  for (const Leak& leak : log.leaks) {
    findings.push_back(
        {.kind = "leak",
         .message = concat("leaked ", describe(leak), " from ", describe_location(leak.site)),
         .failed = settings.fails_on_leaks,
         .site_label = "allocated",
         .site = leak.site});
  }
  return findings;
}

std::string coverage_text(const FenceCounters& counters, const FenceSettings& settings) {
  std::string text =
      report_line("fenced ", count_of(counters.fenced, "allocation"), " at the ",
                  name_of(settings.side), ", aligned to ", settings.alignment, " bytes");
  for (const Unfenced reason : all_values<Unfenced>()) {
    if (const std::uint64_t count = counters.unfenced_for(reason); count > 0) {
      text +=
          report_line("could not fence ", count_of(count, "allocation"), ": ", describe(reason));
    }
  }
  if (counters.unchecked_processes > 0) {
    text += report_line("a process ended without exit(), so what it had not freed is unchecked");
  }
  return text;
}

Json fault_json(const KernelFault& fault) {
  Json object;
  add_error(object, fault.error);
  object.update({{"function", text_or_null(fault.function)},
                 {"kernels", array_of(fault.kernels, text_or_null)},
                 {"more_kernels", fault.more_kernels}});
  return with_stack(std::move(object), fault.site);
}

Json redzone_json(const RedzoneWrite& write) {
  return with_stack({{"bytes", or_null(write.site.bytes)},
                     {"offset", write.offset},
                     {"changed", write.changed},
                     {"kernel", text_or_null(write.kernel)}},
                    write.site);
}

Json leak_json(const Leak& leak) {
  return with_stack({{"count", leak.count}, {"bytes", leak.bytes}}, leak.site);
}

Json fence_json(const FenceLog& log, const FenceSettings& settings) {
  Json unfenced = Json::array();
  for (const Unfenced reason : all_values<Unfenced>()) {
    if (const std::uint64_t count = log.counters.unfenced_for(reason); count > 0) {
      unfenced.push_back({{"reason", name_of(reason)}, {"count", count}});
    }
  }
  return {{"options",
           {{"side", name_of(settings.side)},
            {"alignment", settings.alignment},
            {"blocking", settings.blocking},
            {"max_extra_bytes", or_null(settings.max_extra_bytes)},
            {"except", array_of(settings.excepted_sites, site_id_text)},
            {"fail_on_leaks", settings.fails_on_leaks}}},
          {"fenced", log.counters.fenced},
          {"unfenced", unfenced},
          {"checked_at_exit", log.counters.unchecked_processes == 0},
          {"faults", array_of(log.faults, fault_json)},
          {"slack_writes", array_of(log.redzone_writes, redzone_json)},
          {"leaks", array_of(log.leaks, leak_json)}};
}

Conclusion conclude_fence(const FenceLog& log, const ProgramRun& run, bool has_failed_finding) {
  if (!log.ipc_sites.empty()) {
    std::vector<std::string> sites(log.ipc_sites.size());
    std::ranges::transform(log.ipc_sites, sites.begin(), site_id_text);
    return {exit_code::unhealthy, concat("Fenced memory cannot be shared with another process. To "
                                         "leave those allocations out, add --except ",
                                         join(sites, ","))};
  }
  if (has_failed_finding) {
    return {exit_code::finding, ""};
  }
  if (log.counters.fenced == 0) {
    return {exit_code::nothing_tested, "Nothing was tested: no allocation was fenced."};
  }
  if (const auto failure = conclude_if_failed(run)) {
    return *failure;
  }
  if (log.find_gap() || log.counters.unchecked_processes > 0) {
    return {exit_code::nothing_tested, "Nothing was found, but not all was checked."};
  }
  return {};
}

}  // namespace

void add_fence_to(ShimPlan& plan, const FenceSettings& settings) {
  plan.add(settings);
  if (settings.blocking) {
    plan.environment["CUDA_LAUNCH_BLOCKING"] = "1";
  }
}

ToolReport fence_report(const ProgramRun& run, const FenceSettings& settings) {
  const FenceLog log(run.log);
  const std::vector<ToolFinding> findings = findings_of(log, settings);
  return {
      .text = coverage_text(log.counters, settings),
      .json = fence_json(log, settings),
      .findings = findings,
      .conclusion = conclude_fence(log, run, std::ranges::any_of(findings, &ToolFinding::failed))};
}

FenceLog::FenceLog(const ShimLog& log)
    : counters(log.counters<FenceCounters>()),
      faults(log.all<KernelFault>()),
      redzone_writes(log.all<RedzoneWrite>()),
      leaks(log.all<Leak>()) {
  std::ranges::sort(leaks, std::greater{}, &Leak::bytes);
  for (const auto [site] : log.all<IpcFailure>()) {
    if (ipc_sites.size() < ShimLog::max_entries && std::ranges::count(ipc_sites, site) == 0) {
      ipc_sites.push_back(site);
    }
  }
}

std::optional<Unfenced> FenceLog::find_gap() const {
  for (const Unfenced reason : {Unfenced::no_room, Unfenced::unsupported, Unfenced::mps}) {
    if (counters.unfenced_for(reason) > 0) {
      return reason;
    }
  }
  return std::nullopt;
}

std::string_view describe(Unfenced reason) {
  switch (reason) {
    case Unfenced::managed: return "managed memory";
    case Unfenced::host: return "pinned host memory";
    case Unfenced::mapped: return "memory that the program maps itself";
    case Unfenced::pool: return "memory from a pool that the program names";
    case Unfenced::graph: return "memory that a captured graph owns";
    case Unfenced::excepted: return "left out by --except";
    case Unfenced::no_room: return "no room was left for whole pages; see --max-extra";
    case Unfenced::unsupported: return "the GPU or its driver cannot map guard pages";
    case Unfenced::mps: break;
  }
  return "under MPS, a fault would reach other clients";
}

std::string describe(const RedzoneWrite& write) {
  const std::uint64_t size = write.site.bytes.value_or(0);
  return concat("a write ", write.offset < 0 ? "before the start" : "past the end",
                " of an allocation of ", count_of(size, "byte"), ": ",
                count_of(write.changed, "byte"), " changed, the nearest at offset ", write.offset);
}

std::string describe(const Leak& leak) {
  return concat(count_of(leak.bytes, "byte"), " in ", count_of(leak.count, "allocation"));
}

}  // namespace cufault
