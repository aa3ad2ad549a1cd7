#include <algorithm>
#include <map>
#include <utility>

#include <cufault/base/text.hpp>
#include <cufault/errors/xid.hpp>
#include <cufault/errors/xid_table.hpp>

#include "checks.hpp"

namespace cufault::doctor {
namespace {

std::string span_text(Seconds span) {
  const auto whole = [&](double unit) { return static_cast<std::size_t>(span.count() / unit); };
  constexpr double minute = 60;
  constexpr double hour = 60 * minute;
  constexpr double day = 24 * hour;
  if (whole(day) >= 3) {
    return count_of(whole(day), "day");
  }
  if (whole(hour) >= 2) {
    return count_of(whole(hour), "hour");
  }
  return whole(minute) >= 2 ? count_of(whole(minute), "minute") : count_of(whole(1), "second");
}

/// A container's kernel log is the host's, with the GPUs of other jobs. A lost GPU has no address,
/// so while one is lost, or none is known, any may be ours.
bool may_be_ours(const std::string& device, const Facts& facts) {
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
};

Check describe_xid(int xid, const std::string& device, const XidCount& seen, const Facts& facts,
                   Seconds recent) {
  const XidFacts known = xid_facts(xid);
  const std::string text = concat("Xid ", xid, " (", known.title, ") at ", device, ", ",
                                  seen.count == 1 ? "" : concat(seen.count, " times, last "),
                                  span_text(seen.newest), " ago");
  if (!may_be_ours(device, facts)) {
    return {Status::note, "other_gpu", text + ", on a GPU that this process does not have"};
  }
  if (seen.newest > recent) {
    return {Status::note, "old", text};
  }
  switch (known.blame) {
    case Blame::program: return {Status::note, "program", text + ": a program's own fault"};
    case Blame::earlier_event: return explained_by_xid(xid, {Status::note, "aftermath", text});
    case Blame::unknown: return explained_by_xid(xid, {Status::unknown, "unclear", text});
    case Blame::driver: return explained_by_xid(xid, {Status::problem, "driver", text});
    case Blame::hardware: break;
  }
  return explained_by_xid(xid, {Status::problem, "hardware", text});
}

/// Why a recent Xid may be missing from the log. Returns nothing if the log is complete.
std::optional<Check> find_gap(const XidHistory& history, Seconds recent) {
  if (history.from_boot && !history.mentions_driver) {
    return Check{Status::unknown, "other_kernel",
                 "NVIDIA's module has not written to this kernel's log; in a sandbox or under WSL, "
                 "the host has the Xids"};
  }
  if (!history.from_boot && history.oldest_age < recent) {
    return Check{.status = Status::unknown,
                 .kind = "short_log",
                 .text = concat("the kernel log goes back only ", span_text(history.oldest_age)),
                 .commands = {"sudo journalctl -k | cufault explain"}};
  }
  return std::nullopt;
}

}  // namespace

Checks check_xids(const Facts& facts, Seconds recent) {
  if (!facts.xids) {
    return {{.status = Status::unknown,
             .kind = "no_log",
             .text = "the kernel log cannot be read from here; root on the host can read it",
             .commands = {explain_kernel_log}}};
  }
  std::map<std::pair<std::string, int>, XidCount> by_device;
  for (const LoggedXid& logged : facts.xids->xids) {
    XidCount& seen = by_device[{pci_device(logged.pci), logged.xid}];
    ++seen.count;
    seen.newest = std::min(seen.newest, logged.age);
  }
  Checks checks;
  for (const auto& [key, seen] : by_device) {
    checks.push_back(describe_xid(key.second, key.first, seen, facts, recent));
  }
  if (auto gap = find_gap(*facts.xids, recent)) {
    checks.push_back(std::move(*gap));
  }
  if (checks.empty()) {
    checks.push_back(
        {Status::ok, "none",
         concat("none in the kernel log, which goes back ", span_text(facts.xids->oldest_age),
                facts.xids->from_boot ? " to the boot" : "")});
  }
  return checks;
}

}  // namespace cufault::doctor
