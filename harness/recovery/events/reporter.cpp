#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include <cufault/recovery/reporter.hpp>

namespace cufault::recovery {

struct Reporter::Subscribers {
  std::recursive_mutex mutex;  // A callback may publish, subscribe, or end its own subscription.
  std::map<std::uint64_t, std::shared_ptr<Callback>> callbacks;
  std::uint64_t last_id = 0;
};

Reporter::Reporter() : subscribers_(std::make_shared<Subscribers>()) {}

Reporter::Subscription Reporter::subscribe(Callback callback) {
  const std::scoped_lock lock(subscribers_->mutex);
  const std::uint64_t id = ++subscribers_->last_id;
  subscribers_->callbacks[id] = std::make_shared<Callback>(std::move(callback));
  return {subscribers_.get(), [subscribers = subscribers_, id](void* /*unowned*/) {
            const std::scoped_lock ending(subscribers->mutex);
            // Remove the callback before destroying it, since it may own another subscription.
            const auto ended = subscribers->callbacks.extract(id);
          }};
}

void Reporter::publish(const Event& event) noexcept {
  const std::scoped_lock lock(subscribers_->mutex);
  const auto& callbacks = subscribers_->callbacks;
  const std::uint64_t last_id = subscribers_->last_id;
  for (auto next = callbacks.begin(); next != callbacks.end() && next->first <= last_id;) {
    const std::uint64_t id = next->first;
    try {
      const std::shared_ptr<Callback> alive_until_it_returns = next->second;
      (*alive_until_it_returns)(event);
    } catch (...) {
      ++counters_.failed_deliveries;
    }
    next = callbacks.upper_bound(id);
  }
}

}  // namespace cufault::recovery
