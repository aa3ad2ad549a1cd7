#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include <cufault/intercept/shim_log.hpp>

// What the site list, which runs in a sweep's clean runs, exchanges with the sweep.

namespace cufault {

struct SiteListSettings {
  static constexpr std::size_t max_sites = 10'000;

  static constexpr const char* key = "sites";
  static void fields(auto& /*field*/, auto& /*self*/) {}
};

struct SiteListCounters {
  std::uint64_t min_free_memory = 0;  ///< 0 until an allocation has been made.
  std::uint64_t managed_bytes = 0;    ///< They take no device memory until they are used.

  static constexpr const char* key = "sites";
};

struct ListedSite {
  CallSite site{};

  static constexpr const char* key = "sites.site";
  static void fields(auto& /*field*/, auto& /*self*/) {}
};

/// In the order of their first calls, and once each, though many processes may list the same.
inline std::vector<CallSite> listed_sites(const ShimLog& log) {
  std::vector<CallSite> sites;
  std::set<std::uint64_t> ids;
  for (ListedSite& listed : log.all<ListedSite>()) {
    if (ids.insert(listed.site.id).second) {
      sites.push_back(std::move(listed.site));
    }
  }
  return sites;
}

}  // namespace cufault
