// Lists a clean run's call sites, and measures how much of the GPU's memory it takes.

#include <algorithm>
#include <mutex>
#include <set>

#include <cufault/shim/driver.hpp>
#include <cufault/shim/session.hpp>
#include <cufault/sweep/messages.hpp>

namespace cufault::shim {
namespace {

class SiteList final : public Tool {
 public:
  SiteList(const SiteListSettings& /*settings*/, Session& session)
      : session_(&session), counters_(&session.log().counters<SiteListCounters>()) {}

  [[nodiscard]] EventMask wants() const override { return site_events; }

  CUresult before(const Event& event) override {
    const std::uint64_t id = session_->sites().id_of(event);
    std::unique_lock lock(mutex_);
    // One more than the limit, so that cufault sees that there are too many.
    const bool is_new = listed_.size() <= SiteListSettings::max_sites && listed_.insert(id).second;
    lock.unlock();
    if (is_new) {
      session_->log().add(ListedSite{session_->sites().describe(event)});
    }
    return CUDA_SUCCESS;
  }

  void after(const Event& event, CUresult result) override {
    if (const auto* const alloc = event.as<Alloc>()) {
      if (alloc->kind == MemoryKind::managed && result == CUDA_SUCCESS) {
        shared(counters_->managed_bytes) += alloc->bytes.value_or(0);
      }
      measure_free_memory();
    }
  }

 private:
  void measure_free_memory() const {
    const ScopedContext scope;
    std::size_t free = 0;
    std::size_t total = 0;
    if (driver().cuMemGetInfo_v2(&free, &total) != CUDA_SUCCESS) {
      return;
    }
    const auto lowest = shared(counters_->min_free_memory);
    std::uint64_t known = lowest;
    while ((known == 0 || known > free) &&
           !lowest.compare_exchange_weak(known, std::max<std::uint64_t>(free, 1))) {
    }
  }

  Session* session_;
  SiteListCounters* counters_;
  std::mutex mutex_;
  std::set<std::uint64_t> listed_;
};

const ToolRegistration<SiteList, SiteListSettings> site_list_registration;

}  // namespace
}  // namespace cufault::shim
