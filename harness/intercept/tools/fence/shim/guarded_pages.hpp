#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <cuda.h>

#include "redzones.hpp"

namespace cufault::shim {

/// Whole pages, with a guard page before and after them.
struct Mapping {
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  std::size_t wasted = 0;  ///< The bytes beyond those requested.
  CUdevice device = 0;
  CUmemGenericAllocationHandle pages = 0;
};

/// Hands out device memory at addresses that are never used twice. Not thread-safe.
class GuardedPages {
 public:
  explicit GuardedPages(std::optional<std::uint64_t> max_extra_bytes)
      : max_extra_(max_extra_bytes) {}

  /// For the current context's device. Nothing if there is no room, or it cannot map pages.
  std::optional<Mapping> map(std::size_t bytes);

  /// Of the current context's device. 0 if it cannot map pages.
  std::size_t page_size();

  void unmap(const Mapping& mapping);

  /// Whether the address is, or once could have been, in one of the mappings.
  [[nodiscard]] bool has_reserved(CUdeviceptr address) const;

  /// Lets `peer` reach the mappings that `owner` has and will have, as cudaMalloc's would be.
  void share(CUdevice owner, CUdevice peer);

  /// Releases the cached pages. Returns whether there were any.
  bool release_cache();

 private:
  [[nodiscard]] bool padding_fits_budget(std::size_t bytes);
  [[nodiscard]] bool take_pages(Mapping& mapping);
  [[nodiscard]] bool take_addresses(Mapping& mapping, std::size_t page);
  [[nodiscard]] CUresult give_access(const Mapping& mapping) const;

  std::optional<std::uint64_t> max_extra_;
  std::uint64_t wasted_ = 0;
  std::map<CUdevice, std::size_t> page_sizes_;
  std::vector<AddressRange> reserved_;
  AddressRange unused_;
  std::map<CUdeviceptr, Mapping> mapped_;
  std::map<CUdevice, std::set<CUdevice>> peers_;
  /// cuMemCreate is the slowest step, so freed pages are cached by device and size.
  std::multimap<std::pair<CUdevice, std::size_t>, CUmemGenericAllocationHandle> cache_;
  std::uint64_t cached_bytes_ = 0;
};

}  // namespace cufault::shim
