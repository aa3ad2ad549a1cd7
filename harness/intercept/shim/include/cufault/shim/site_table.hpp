#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include <cufault/intercept/call_site.hpp>
#include <cufault/shim/event.hpp>
#include <cufault/shim/kernel_table.hpp>
#include <cufault/shim/stack.hpp>

namespace cufault::shim {

/// Tells calls apart by where they come from. Both functions take the event that this thread is
/// handling, which must be one of `site_events`.
class SiteTable {
 public:
  explicit SiteTable(KernelTable& kernels) : kernels_(&kernels) {}

  [[nodiscard]] CallSite describe(const Event& event) const;

  /// As describe().id, but quick for a site that has been seen.
  std::uint64_t id_of(const Event& event);

 private:
  KernelTable* kernels_;
  std::mutex mutex_;
  std::map<std::pair<CallKind, Stack>, std::uint64_t> ids_;
};

}  // namespace cufault::shim
