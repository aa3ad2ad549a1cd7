#include "site_list.hpp"

namespace cufault::shim {

CallSite SiteList::describe(const Call& call) {
  CallSite site{.kind = call.kind,
                .function = call.entry.name,
                .kernel = call.kind == CallKind::launch ? kernels_->of(call.kernel).name : "",
                .bytes = call.bytes,
                .stack = frames_of(current_stack(Depth::whole))};
  site.id = site_id(site.kind, site.stack);
  return site;
}

std::uint64_t SiteList::id_of(const Call& call) {
  std::pair key(call.kind, current_stack(Depth::whole));
  std::unique_lock lock(mutex_);
  if (const auto known = ids_.find(key); known != ids_.end()) {
    return known->second;
  }
  lock.unlock();  // This takes the loader's lock, which a library that is starting CUDA holds.
  const std::uint64_t id = site_id(call.kind, frames_of(key.second));
  lock.lock();
  ids_.emplace(std::move(key), id);
  return id;
}

void SiteList::list(const Call& call) {
  const std::uint64_t id = id_of(call);
  std::unique_lock lock(mutex_);
  // One more than the most, so that cufault sees that there are too many.
  const bool is_new = listed_.size() <= ShimLog::max_sites && listed_.insert(id).second;
  lock.unlock();
  if (is_new) {
    journal_->add(log_entry::of(describe(call)));
  }
}

}  // namespace cufault::shim
