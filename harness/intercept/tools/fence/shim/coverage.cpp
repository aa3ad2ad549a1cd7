#include "coverage.hpp"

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

}  // namespace cufault::shim
