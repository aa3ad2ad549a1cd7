#include "coverage.hpp"

#include <cufault/base/names.hpp>
#include <cufault/shim/log_writer.hpp>

namespace cufault::shim {

void Coverage::add(std::optional<Unfenced> reason, std::uint64_t bytes) {
  AllocationCount& counted =
      reason ? counters_->unfenced.at(static_cast<std::size_t>(*reason)) : counters_->fenced;
  Usage& usage = usage_of(reason);
  ++shared(counted.count);
  usage.live += bytes;
  if (usage.live > usage.peak) {
    shared(counted.peak_bytes) += usage.live - usage.peak;
    usage.peak = usage.live;
  }
}

void Coverage::remove(std::optional<Unfenced> reason, std::uint64_t bytes) {
  usage_of(reason).live -= bytes;
}

void describe_coverage(FenceCounters& counters, const FenceSettings& settings, Answer& answer) {
  std::uint64_t guarded = shared(counters.fenced.count);
  std::uint64_t gaps = shared(counters.unfilled);
  gaps += settings.keeps_pools ? 0 : shared(counters.pools).load();
  for (const Unfenced reason : all_values<Unfenced>()) {
    if (counts_in_share(reason)) {
      (has_redzones(reason) ? guarded : gaps) +=
          shared(counters.unfenced.at(static_cast<std::size_t>(reason)).count);
    }
  }
  answer["guarded"] = std::to_string(guarded);
  answer["gaps"] = std::to_string(gaps);
}

}  // namespace cufault::shim
