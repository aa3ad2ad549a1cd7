#include "slot_audit.hpp"

namespace cufault::shim {

void SlotAudit::check(const Slot& slot) {
  if (slot.pattern == Slot::Pattern::intact || slot.former) {
    state_->checks.check_from_host(slot.former.value_or(RedzoneCheck{slot.zones, slot.stack}));
  }
  if (slot.pool_evidence) {
    auto lock = state_->slots.lock();
    const std::uint64_t all_bytes = coverage_->fenced_peak();
    lock.unlock();
    if (slot.pool_evidence->is_pool(all_bytes, state_->session->streams().side_stream())) {
      log_pool(slot.stack, slot.zones.bytes, nullptr);
    }
  }
}

void SlotAudit::log_pool(StackId stack, std::uint64_t bytes, const Framework* framework) {
  auto lock = state_->slots.lock();
  if (logged_pools_.size() < ShimLog::max_entries &&
      logged_pools_.emplace(framework, framework != nullptr ? 0 : stack).second) {
    lock.unlock();
    state_->log.add(EvidentPool{std::string(framework != nullptr ? framework->name : ""),
                                state_->log.site_of(stack, bytes)});
  }
}

void SlotAudit::add_leak(const Slot& slot) {
  // A framework keeps workspaces for good, and Python does not destroy every object.
  if (slot.origin.is_program()) {
    Leak& leak = leaks_[slot.stack];
    ++leak.count;
    leak.bytes += slot.zones.bytes;
    leak.site.function = slot.function;
  }
}

void SlotAudit::log_leaks() {
  auto lock = state_->slots.lock();
  std::map<StackId, Leak> leaks = std::exchange(leaks_, {});
  lock.unlock();
  for (auto& [stack, leak] : leaks) {
    leak.site.stack = state_->log.site_of(stack).stack;
    state_->log.add(leak);
  }
}

}  // namespace cufault::shim
