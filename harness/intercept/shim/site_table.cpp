#include <cstdint>
#include <mutex>
#include <utility>

#include <cufault/intercept/call_site.hpp>
#include <cufault/shim/event.hpp>
#include <cufault/shim/site_table.hpp>
#include <cufault/shim/stack.hpp>

namespace cufault::shim {

CallSite SiteTable::describe(const Event& event) const {
  CallSite site{.kind = event.call_kind(),
                .function = event.entry.name,
                .kernel = kernels_->of(event.function()).name,
                .bytes = event.bytes(),
                .stack = frames_of(current_stack())};
  site.id = site_id(site.kind, site.stack);
  return site;
}

std::uint64_t SiteTable::id_of(const Event& event) {
  std::pair key(event.call_kind(), current_stack());
  std::unique_lock lock(mutex_);
  if (const auto known = ids_.find(key); known != ids_.end()) {
    return known->second;
  }
  lock.unlock();  // frames_of() takes the loader's lock, which a library that starts CUDA holds.
  const std::uint64_t id = site_id(key.first, frames_of(key.second));
  lock.lock();
  ids_.emplace(std::move(key), id);
  return id;
}

}  // namespace cufault::shim
