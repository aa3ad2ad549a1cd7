#include <algorithm>
#include <functional>
#include <iterator>
#include <set>
#include <tuple>

#include <cufault/base/function_name.hpp>
#include <cufault/fence/fence_log.hpp>

#include "device_lines.hpp"

namespace cufault {
namespace {

/// The shim knows a library by its file, so one that is linked statically shows only here.
bool is_made_by_library(const Leak& leak) {
  return std::ranges::any_of(leak.site.stack, [](const Frame& frame) {
    const std::string name = bare_name(frame.function);
    return frame.line == 0 && !frame.module.empty() &&
           std::ranges::any_of(
               std::array{"cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl"},
               [&](const char* prefix) { return name.starts_with(prefix); });
  });
}

/// A stack as a report shows it. The shim also tells stacks apart by frames that a report leaves
/// out, such as the interpreter's, and by the copies of a call in an unrolled loop.
std::vector<Frame> as_shown(std::vector<Frame> stack) {
  for (Frame& frame : stack) {
    frame.offset = frame.line != 0 ? 0 : frame.offset;
  }
  return stack;
}

std::vector<Leak> merge_leaks(const std::vector<Leak>& logged) {
  std::map<std::vector<Frame>, Leak> by_stack;
  for (const Leak& leak : logged) {
    Leak& merged =
        by_stack.try_emplace(as_shown(leak.site.stack), Leak{.site = leak.site}).first->second;
    merged.count += leak.count;
    merged.bytes += leak.bytes;
  }
  std::vector<Leak> leaks;
  for (const auto& [stack, leak] : by_stack) {
    if (!is_made_by_library(leak)) {
      leaks.push_back(leak);
    }
  }
  std::ranges::sort(leaks, std::greater{}, &Leak::bytes);
  return leaks;
}

}  // namespace

int GuardedShare::percent() const {
  return bytes == 0 ? 0 : static_cast<int>(100 * (with_guard_pages + with_redzones) / bytes);
}

FenceLog::FenceLog(const ShimLog& log)
    : counters(log.counters<FenceCounters>()),
      redzone_writes(log.all<RedzoneWrite>()),
      leaks(merge_leaks(log.all<Leak>())),
      pools(log.all<EvidentPool>()),
      has_texture_in_graph(!log.all<TextureInGraph>().empty()) {
  for (LoggedStack& stack : log.all<LoggedStack>()) {
    stacks_[stack.id] = std::move(stack.site);
  }
  std::set<std::tuple<std::string, std::vector<Frame>, std::vector<Frame>>> shown;
  std::erase_if(redzone_writes, [&](const RedzoneWrite& write) {
    return !shown
                .emplace(write.kernel, as_shown(write.site.stack),
                         as_shown(stack(write.launch_stack).stack))
                .second;
  });
  const std::vector<FaultAllocation> allocations = log.all<FaultAllocation>();
  for (const KernelFault& fault : log.all<KernelFault>()) {
    FaultStory& story = faults.emplace_back(FaultStory{fault});
    story.device.stack = device_frames(fault.image, fault.instruction);
    if (!story.device.stack.empty() && fault.kernels.size() == 1) {
      story.device.stack.back().function = fault.kernels.front();
    }
    std::ranges::copy_if(allocations, std::back_inserter(story.allocations),
                         [&](const FaultAllocation& each) { return each.fault == fault.id; });
  }
  for (const auto [site] : log.all<IpcFailure>()) {
    if (ipc_sites.size() < ShimLog::max_entries && std::ranges::count(ipc_sites, site) == 0) {
      ipc_sites.push_back(site);
    }
  }
}

CallSite FenceLog::stack(std::uint64_t id) const {
  const auto found = stacks_.find(id);
  return found != stacks_.end() ? found->second : CallSite{};
}

std::optional<Unfenced> FenceLog::find_gap() const {
  for (const Unfenced reason : {Unfenced::no_room, Unfenced::unsupported, Unfenced::mps}) {
    if (counters.unfenced_for(reason).count > 0) {
      return reason;
    }
  }
  return std::nullopt;
}

bool FenceLog::has_guarded_any() const {
  const GuardedShare guarded = share();
  return guarded.with_guard_pages + guarded.with_redzones > 0;
}

GuardedShare FenceLog::share() const {
  GuardedShare share{.bytes = counters.fenced.peak_bytes,
                     .with_guard_pages = counters.fenced.peak_bytes};
  for (const Unfenced reason : all_values<Unfenced>()) {
    const std::uint64_t bytes = counters.unfenced_for(reason).peak_bytes;
    share.bytes += counts_in_share(reason) ? bytes : 0;
    share.with_redzones += has_redzones(reason) ? bytes : 0;
  }
  return share;
}

}  // namespace cufault
