#include <algorithm>
#include <compare>
#include <cstring>
#include <map>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/errors/xid.hpp>
#include <cufault/errors/xid_table.hpp>
#include <cufault/model/gpu.hpp>

#include "checks.hpp"

// The driver, its library and its errors: the topics driver, libcuda and xids.

namespace cufault::doctor {
namespace {

/// libcuda's release against the kernel module's. Unordered if either is unknown.
std::partial_ordering compare_libcuda(const Facts& facts) {
  const auto release = libcuda_version(facts.driver.libcuda);
  return release && facts.kernel_module
             ? std::partial_ordering(
                   strverscmp(release->c_str(), facts.kernel_module->version.c_str()) <=> 0)
             : std::partial_ordering::unordered;
}

std::string versions_text(const Facts& facts) {
  const auto& module = facts.kernel_module;
  const int version = facts.driver.driver_version;
  return concat("kernel module ",
                module ? concat(module->version, module->open ? " (open)" : "") : "not seen",
                ", libcuda ", libcuda_version(facts.driver.libcuda).value_or("of unknown release"),
                version == 0 ? "" : ", for CUDA up to " + cuda_version_text(version));
}

bool initialises(const DriverView& driver) {
  return driver.state == DriverState::ready || driver.state == DriverState::no_device;
}

/// The fallback driver, if it initialises.
const FallbackDriver* working_fallback(const Facts& facts) {
  const auto& fallback = facts.loader.fallback;
  return fallback && initialises(fallback->driver) ? &*fallback : nullptr;
}

Check compare_releases(const Facts& facts) {
  const std::string versions = versions_text(facts);
  const std::partial_ordering order = compare_libcuda(facts);
  if (std::is_gt(order)) {
    return {Status::ok, "forward_compatible", versions + "; forward compatibility is in use"};
  }
  if (std::is_lt(order)) {
    return {Status::note, "older_libcuda", versions + "; libcuda is older, but initialises"};
  }
  return std::is_eq(order)
             ? Check{Status::ok, "matched", versions}
             : Check{Status::unknown, "not_compared", versions + "; the two cannot be compared"};
}

/// Under forward compatibility the releases differ, and the driver may fail for another reason.
bool fails_by_mismatch(const Facts& facts) {
  return facts.driver.error == error_code::driver_mismatch ||
         facts.driver.error == error_code::compatibility_unsupported ||
         facts.nvml.status == nvml_status::version_mismatch;
}

Check describe_failure(const Facts& facts) {
  Check check{Status::unhealthy, "failed",
              concat(facts.driver.failure.value_or(""), ": ", versions_text(facts))};
  const auto order =
      fails_by_mismatch(facts) ? compare_libcuda(facts) : std::partial_ordering::unordered;
  if (working_fallback(facts) != nullptr) {
    check.cause = "The loader finds the wrong libcuda.so.1.";
    check.remedy = "See libcuda, below.";
  } else if (std::is_gt(order)) {
    check.kind = "mismatch";
    check.cause =
        "libcuda is newer than the module that is loaded. The driver was upgraded since the boot, "
        "or this is a forward-compatibility library that this GPU or module does not support.";
    check.remedy = "After an upgrade, reboot. Otherwise remove the cuda-compat package.";
  } else if (std::is_lt(order)) {
    check.kind = "mismatch";
    check.cause = concat(facts.driver.libcuda, " is left from an earlier driver.");
    check.remedy = "Remove it or the package that brought it, and rebuild the loader's cache.";
    check.commands = {"sudo ldconfig"};
  }
  return explained_by(facts.driver.error, std::move(check));
}

Check describe_driver(const Facts& facts) {
  switch (facts.driver.state) {
    case DriverState::ready:
    case DriverState::no_device: return compare_releases(facts);
    case DriverState::failed: return check_device_list(facts).value_or(describe_failure(facts));
    case DriverState::unanswered:
      return {Status::unhealthy, "unanswered", facts.driver.failure.value_or("")};
    case DriverState::missing:
      if (!facts.kernel_module && facts.nvml.cards.empty()) {
        return {Status::no_gpu, "missing",
                "no NVIDIA driver is installed: there is no kernel module and no libcuda.so.1"};
      }
      // A container that was given no GPU still sees the host's module.
      return {facts.nvml.cards.empty() ? Status::no_gpu : Status::problem, "no_library",
              "the kernel module is loaded, but the loader finds no libcuda.so.1"};
    case DriverState::stub:
    case DriverState::unloadable: break;
  }
  return {Status::unknown, "not_compared",
          concat("kernel module ", facts.kernel_module ? facts.kernel_module->version : "not seen",
                 ", and no real libcuda to compare it with")};
}

Check check_bad_library(const Facts& facts) {
  const DriverView& driver = facts.driver;
  if (driver.state == DriverState::stub) {
    // A build machine may have only the stub.
    const auto& fallback = facts.loader.fallback;
    const bool hides_driver =
        !facts.nvml.cards.empty() || (fallback && fallback->driver.state != DriverState::missing &&
                                      fallback->driver.state != DriverState::stub);
    return explained_by(error_code::stub_library,
                        {hides_driver ? Status::problem : Status::no_gpu, "stub",
                         driver.found_as + " is the toolkit's stub, not a driver"});
  }
  return driver.state == DriverState::unloadable
             ? Check{Status::problem, "unloadable", driver.failure.value_or("")}
             : Check{Status::problem, "stale", driver.libcuda + " comes first, and does not start"};
}

Check with_fallback_remedy(const FallbackDriver& fallback, Check check) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : fallback.changed) {
    variables.push_back(name);
    check.commands.push_back(value.empty() ? "unset " + name
                                           : concat("export ", name, '=', shell_command({value})));
  }
  std::vector<std::string> entries = fallback.removed_entries;
  std::ranges::replace(entries, "", "the empty entry");
  check.remedy = concat("Take ", join(entries, ", "), " off ", join(variables, " and "),
                        ". The loader then finds ", fallback.driver.libcuda, ", which starts.");
  return check;
}

std::string span_text(Seconds span) {
  const auto seconds = static_cast<std::size_t>(span.count());
  if (span >= std::chrono::days(3)) {
    return count_of(seconds / 86'400, "day");
  }
  if (span >= std::chrono::hours(2)) {
    return count_of(seconds / 3600, "hour");
  }
  return seconds >= 120 ? count_of(seconds / 60, "minute") : count_of(seconds, "second");
}

/// A container's kernel log is the host's, with the GPUs of other jobs. A lost GPU has no address,
/// so while one is lost, or none is known, any may be ours.
bool may_be_our_gpu(const std::string& device, const Facts& facts) {
  const auto is_this_gpu = [&](const auto& gpu) {
    return gpu.pci.empty() || pci_device(gpu.pci) == device;
  };
  return facts.driver.gpus.empty() || std::ranges::any_of(facts.driver.gpus, is_this_gpu) ||
         std::ranges::any_of(facts.nvml.cards, [&](const NvmlCard& card) {
           return card.status != nvml_status::no_permission &&
                  card.status != nvml_status::blocked_by_system && is_this_gpu(card);
         });
}

struct XidCount {
  std::size_t count = 0;
  Seconds newest = Seconds::max();
  XidAction action = XidAction::none;  ///< What the recent ones need.
};

Check describe_xid(int xid, const std::string& device, const XidCount& seen, const Facts& facts,
                   Seconds recent) {
  const XidFacts known = xid_facts(xid);
  const std::string text = concat("Xid ", xid, " (", known.title, ") at ", device, ", ",
                                  seen.count == 1 ? "" : concat(seen.count, " times, last "),
                                  span_text(seen.newest), " ago");
  if (!may_be_our_gpu(device, facts)) {
    return {Status::note, "other_gpu", text + ", on a GPU that this process does not have"};
  }
  if (seen.newest > recent) {
    return {Status::note, "old", text};
  }
  if (seen.action == XidAction::drain) {
    const bool has_culprit = known.blame == Blame::driver || known.blame == Blame::hardware;
    return explained_by_xid(
        xid, {Status::problem, has_culprit ? name_of(known.blame) : "needs_reset", text});
  }
  if (known.blame == Blame::program) {
    return {Status::note, "program", text + ": a program's own fault"};
  }
  if (known.blame == Blame::unknown && seen.action == XidAction::restart_program) {
    return explained_by_xid(xid, {Status::incomplete, "unclear", text});
  }
  return explained_by_xid(
      xid, {Status::note, known.blame == Blame::earlier_event ? "aftermath" : "usable", text});
}

}  // namespace

Checks check_driver(const Facts& facts) {
  Checks checks{describe_driver(facts)};
  if (!initialises(facts.driver)) {
    return checks;
  }
  if (facts.nvml.status == nvml_status::version_mismatch) {
    checks.push_back({Status::problem, "nvml_mismatch",
                      "NVML does not match the kernel module, so nvidia-smi and NCCL fail"});
  } else if (facts.nvml.failure) {
    checks.push_back({Status::unhealthy, "nvml_unanswered",
                      "the process that asked NVML " + *facts.nvml.failure});
  }
  return checks;
}

Checks check_libcuda(const Facts& facts) {
  const DriverView& driver = facts.driver;
  if (const FallbackDriver* const fallback = working_fallback(facts)) {
    return {with_fallback_remedy(*fallback, check_bad_library(facts))};
  }
  if (driver.state == DriverState::stub || driver.state == DriverState::unloadable) {
    return {check_bad_library(facts)};
  }
  if (driver.libcuda.empty()) {
    return {{Status::unknown, "not_loaded", "none was loaded"}};
  }
  if (!initialises(driver)) {
    return {{Status::unknown, "not_started", driver.libcuda + " is loaded, and does not start"}};
  }
  const std::vector<std::string>& later = facts.loader.shadowed;
  Checks checks{{Status::ok, "loaded",
                 concat(driver.libcuda, later.empty() ? "" : ", ahead of ", first_few(later))}};
  if (!facts.loader.bare_stub.empty()) {
    checks.push_back({Status::note, "bare_stub",
                      "a program that opens libcuda.so, without the .1, gets the stub " +
                          facts.loader.bare_stub});
  }
  return checks;
}

Checks check_xids(const Facts& facts, Seconds recent) {
  if (!facts.xids) {
    return {{Status::unknown, "no_log",
             "the kernel log cannot be read from here; root on the host can read it"}};
  }
  std::map<std::pair<std::string, int>, XidCount> by_device;
  for (const LoggedXid& logged : facts.xids->xids) {
    XidCount& seen = by_device[{pci_device(logged.pci), logged.xid}];
    ++seen.count;
    seen.newest = std::min(seen.newest, logged.age);
    if (logged.age <= recent) {
      const XidAction action = xid_action(logged.xid, logged.detail);
      seen.action = logged.xid == recovery_action_xid ? action : std::max(seen.action, action);
    }
  }
  Checks checks;
  for (const auto& [key, seen] : by_device) {
    checks.push_back(describe_xid(key.second, key.first, seen, facts, recent));
  }
  const std::string reach = span_text(facts.xids->oldest_age);
  const bool from_boot = facts.xids->from_boot;
  if (from_boot && !facts.xids->mentions_driver) {
    checks.push_back(
        {Status::unknown, "other_kernel",
         "NVIDIA's module has not written to this kernel's log; in a sandbox or under WSL, "
         "the host has the Xids"});
  } else if (!from_boot && facts.xids->oldest_age < recent) {
    checks.push_back({Status::unknown, "short_log", "the kernel log goes back only " + reach});
  } else if (checks.empty()) {
    checks.push_back({Status::ok, "none",
                      concat("none in the kernel log, which goes back ", reach,
                             from_boot ? " to the boot" : "")});
  }
  return checks;
}

}  // namespace cufault::doctor
