#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace cufault::recovery {

/// A list of objects that their owners may destroy at any time, on any thread.
template <class T>
class WeakList {
 public:
  void add(const std::shared_ptr<T>& member) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(members_, [](const auto& each) { return each.expired(); });
    members_.push_back(member);
  }

  [[nodiscard]] std::vector<std::shared_ptr<T>> alive() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<T>> alive;
    for (const auto& each : members_) {
      if (auto member = each.lock()) {
        alive.push_back(std::move(member));
      }
    }
    return alive;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<T>> members_;
};

}  // namespace cufault::recovery
