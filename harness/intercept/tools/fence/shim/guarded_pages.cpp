#include "guarded_pages.hpp"

#include <algorithm>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {
namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30U;

CUmemAllocationProp memory_of(CUdevice device) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device;
  return properties;
}

}  // namespace

std::optional<Mapping> GuardedPages::map(std::size_t bytes) {
  Mapping mapping;
  driver().cuCtxGetDevice(&mapping.device);
  const std::size_t page = page_size();
  if (page == 0) {
    return std::nullopt;
  }
  mapping.bytes = round_up(bytes, page);
  mapping.wasted = mapping.bytes - bytes;
  if (mapping.bytes < bytes || !padding_fits_budget(mapping.wasted) || !take_pages(mapping)) {
    return std::nullopt;
  }
  if (!take_addresses(mapping, page) ||
      driver().cuMemMap(mapping.start, mapping.bytes, 0U, mapping.pages, 0U) != CUDA_SUCCESS) {
    driver().cuMemRelease(mapping.pages);
    return std::nullopt;
  }
  wasted_ += mapping.wasted;
  mapped_[mapping.start] = mapping;
  if (give_access(mapping) != CUDA_SUCCESS) {
    unmap(mapping);
    return std::nullopt;
  }
  return mapping;
}

void GuardedPages::unmap(const Mapping& mapping) {
  driver().cuMemUnmap(mapping.start, mapping.bytes);
  mapped_.erase(mapping.start);
  wasted_ -= mapping.wasted;
  if (cached_bytes_ + mapping.bytes >
      std::min<std::uint64_t>(max_extra_.value_or(0), 2 * gibibyte)) {
    driver().cuMemRelease(mapping.pages);
    return;
  }
  cache_.emplace(std::pair(mapping.device, mapping.bytes), mapping.pages);
  cached_bytes_ += mapping.bytes;
}

bool GuardedPages::has_reserved(CUdeviceptr address) const {
  return std::ranges::any_of(reserved_,
                             [&](const AddressRange& range) { return range.holds(address); });
}

void GuardedPages::share(CUdevice owner, CUdevice peer) {
  if (owner == peer || !peers_[owner].insert(peer).second) {
    return;
  }
  for (const auto& [start, mapping] : mapped_) {
    if (mapping.device == owner) {
      static_cast<void>(give_access(mapping));  // A failure shows as the peer's fault.
    }
  }
}

bool GuardedPages::release_cache() {
  for (const auto& [kind, pages] : std::exchange(cache_, {})) {
    driver().cuMemRelease(pages);
  }
  return std::exchange(cached_bytes_, 0) > 0;
}

std::size_t GuardedPages::page_size() {
  CUdevice device = 0;
  if (driver().cuCtxGetDevice(&device) != CUDA_SUCCESS) {
    return 0;
  }
  std::size_t& size = page_sizes_[device];
  if (size == 0) {
    const CUmemAllocationProp properties = memory_of(device);
    driver().cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  }
  return size;
}

// Without a limit, a program with many small allocations would fill the card.
bool GuardedPages::padding_fits_budget(std::size_t bytes) {
  if (!max_extra_) {
    std::size_t free = 0;
    std::size_t total = 0;
    if (driver().cuMemGetInfo_v2(&free, &total) != CUDA_SUCCESS) {
      return false;
    }
    max_extra_ = free / 4;
  }
  const std::uint64_t limit = *max_extra_;
  if (wasted_ + cached_bytes_ + bytes > limit) {
    release_cache();
  }
  return wasted_ + bytes <= limit;
}

bool GuardedPages::take_pages(Mapping& mapping) {
  if (const auto cached = cache_.extract({mapping.device, mapping.bytes})) {
    mapping.pages = cached.mapped();
    cached_bytes_ -= mapping.bytes;
    return true;
  }
  CUmemAllocationProp properties = memory_of(mapping.device);
  // As cudaMalloc's memory is, so that a network card can reach it.
  properties.allocFlags.gpuDirectRDMACapable = static_cast<unsigned char>(
      attribute_of(mapping.device, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED));
  const auto create = [&] {
    return driver().cuMemCreate(&mapping.pages, mapping.bytes, &properties, 0U) == CUDA_SUCCESS;
  };
  return create() || (release_cache() && create());
}

bool GuardedPages::take_addresses(Mapping& mapping, std::size_t page) {
  const std::size_t with_guards = mapping.bytes + (2 * page);
  if (unused_.bytes < with_guards) {
    AddressRange range{.bytes = std::max(with_guards, 64 * gibibyte)};
    if (driver().cuMemAddressReserve(&range.start, range.bytes, page, 0U, 0U) != CUDA_SUCCESS) {
      return false;
    }
    unused_ = reserved_.emplace_back(range);
  }
  mapping.start = unused_.start + page;
  // The guard after this mapping is the one before the next.
  unused_ = {mapping.start + mapping.bytes, unused_.bytes - page - mapping.bytes};
  return true;
}

CUresult GuardedPages::give_access(const Mapping& mapping) const {
  std::vector<CUmemAccessDesc> users;
  const auto add = [&](CUdevice device) {
    users.push_back({memory_of(device).location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE});
  };
  add(mapping.device);
  if (const auto peers = peers_.find(mapping.device); peers != peers_.end()) {
    std::ranges::for_each(peers->second, add);
  }
  return driver().cuMemSetAccess(mapping.start, mapping.bytes, users.data(), users.size());
}

}  // namespace cufault::shim
