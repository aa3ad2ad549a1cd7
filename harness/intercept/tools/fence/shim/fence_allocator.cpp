#include "fence_allocator.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {
namespace {

std::uint64_t origin_id(const Stack& origin) { return site_id(CallKind::alloc, frames_of(origin)); }

}  // namespace

FenceAllocator::FenceAllocator(const FenceSettings& settings, Session& session)
    : settings_(settings),
      log_(&session.log()),
      counters_(&log_->counters<FenceCounters>()),
      streams_(&session.streams()),
      pages_(settings.max_extra_bytes) {}

CUresult FenceAllocator::allocate(const AllocRequest& request, Block& block) {
  const Stack origin = current_stack(Depth::shallow);
  const std::variant<Mapping, Unfenced> mapped = map(request, origin);
  const Mapping* const mapping = std::get_if<Mapping>(&mapped);
  if (mapping == nullptr) {
    return allocate_unfenced(request, block, std::get<Unfenced>(mapped));
  }

  AllocRequest one_byte = request;
  one_byte.bytes = 1;
  Block proxy;
  if (const CUresult error = upstream_->allocate(one_byte, proxy); error != CUDA_SUCCESS) {
    unmap_unused(*mapping);
    // The pages may have taken the last of the memory.
    return error == CUDA_ERROR_OUT_OF_MEMORY ? allocate_unfenced(request, block, Unfenced::no_room)
                                             : error;
  }
  Stack stack = settings_.blocking ? current_stack(Depth::full) : origin;
  const ScopedContext scope;
  const std::scoped_lock lock(mutex_);
  const std::size_t padded = round_up(request.bytes, static_cast<std::size_t>(settings_.alignment));
  block = {
      .address = mapping->start + (settings_.side == FenceSide::end ? mapping->bytes - padded : 0),
      .hides_bounds = true};
  Fenced allocation{.bytes = request.bytes,
                    .mapping = *mapping,
                    .redzones = Redzones(*mapping, block.address, request.bytes),
                    .proxy = proxy.address,
                    .context = current_context(),
                    .function = request.function,
                    .origin = origin,
                    .stack = std::move(stack)};
  // A fault that comes just now is left for the program's next call.
  allocation.has_pattern = allocation.redzones.fill(streams_->side_stream()) == CUDA_SUCCESS;
  contexts_.insert(allocation.context);
  allocations_.emplace(block.address, std::move(allocation));
  ++shared(counters_->fenced);
  if (owner_.exchange(getpid()) == 0) {
    ++shared(counters_->unchecked_processes);
  }
  return CUDA_SUCCESS;
}

CUresult FenceAllocator::free(CUdeviceptr address, std::optional<CUstream> stream) {
  std::unique_lock lock(mutex_);
  auto entry = allocations_.extract(address);
  const bool is_ours = pages_.has_reserved(address);
  lock.unlock();
  if (!entry) {
    return is_ours ? CUDA_ERROR_INVALID_VALUE : upstream_->free(address, stream);
  }
  Fenced& allocation = entry.mapped();
  CUresult result = CUDA_SUCCESS;
  const bool is_captured = stream && is_capturing(*stream);
  if (stream && !is_captured) {
    const ScopedContext scope;
    result = driver().cuStreamSynchronize(*stream);
  }
  result = result == CUDA_SUCCESS ? upstream_->free(allocation.proxy, stream) : result;
  lock.lock();
  if (result != CUDA_SUCCESS) {
    allocations_.insert(std::move(entry));
    return result;
  }
  if (!is_captured) {
    streams_->note_wait(stream);
  }
  const ScopedContext scope(allocation.context);
  check(allocation);
  pages_.unmap(allocation.mapping);
  return CUDA_SUCCESS;
}

void FenceAllocator::count_unfenced(Unfenced reason) const {
  ++shared(counters_->unfenced.at(static_cast<std::size_t>(reason)));
}

std::optional<std::uint64_t> FenceAllocator::site_of(CUdeviceptr start) {
  const std::scoped_lock lock(mutex_);
  const auto found = allocations_.find(start);
  return found != allocations_.end() ? std::optional(origin_id(found->second.origin))
                                     : std::nullopt;
}

void FenceAllocator::give_peer_access(CUcontext owner) {
  CUdevice from = 0;
  CUdevice to = 0;
  driver().cuCtxGetDevice(&from);
  const ScopedContext scope(owner);
  driver().cuCtxGetDevice(&to);
  const std::scoped_lock lock(mutex_);
  pages_.share(to, from);
}

std::set<CUcontext> FenceAllocator::contexts() {
  if (owner_ != getpid()) {
    return {};
  }
  const std::scoped_lock lock(mutex_);
  return contexts_;
}

void FenceAllocator::check_redzones(CUcontext context, const std::string& kernel) {
  const std::scoped_lock lock(mutex_);
  for (auto& [start, allocation] : allocations_) {
    if (context == nullptr || allocation.context == context) {
      const ScopedContext scope(allocation.context);
      check(allocation, kernel);
    }
  }
}

void FenceAllocator::forget(CUcontext ended) {
  const std::scoped_lock lock(mutex_);
  contexts_.erase(ended);
  std::erase_if(allocations_, [&](const auto& entry) {
    const Fenced& allocation = entry.second;
    if (allocation.context == ended) {
      add_leak(allocation);
      pages_.unmap(allocation.mapping);
    }
    return allocation.context == ended;
  });
  pages_.release_cache();
}

void FenceAllocator::finish(bool lists_leaks) {
  if (owner_ != getpid()) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (lists_leaks) {
    for (const auto& [start, allocation] : allocations_) {
      add_leak(allocation);
    }
    for (auto& [stack, leak] : leaks_) {
      leak.site.stack = frames_of(stack);
      log_->add(leak);
    }
  }
  --shared(counters_->unchecked_processes);
}

CUresult FenceAllocator::allocate_unfenced(const AllocRequest& request, Block& block,
                                           Unfenced reason) {
  const CUresult result = upstream_->allocate(request, block);
  if (result == CUDA_SUCCESS) {
    count_unfenced(reason);
  }
  return result;
}

std::variant<Mapping, Unfenced> FenceAllocator::map(const AllocRequest& request,
                                                    const Stack& origin) {
  if (request.kind != MemoryKind::device) {
    return request.kind == MemoryKind::pool ? Unfenced::pool : Unfenced::managed;
  }
  if (request.stream && is_capturing(*request.stream)) {
    return Unfenced::graph;
  }
  const std::vector<std::uint64_t>& excepted = settings_.excepted_sites;
  if (!excepted.empty() && std::ranges::count(excepted, origin_id(origin)) > 0) {
    return Unfenced::excepted;
  }
  if (is_under_mps()) {
    return Unfenced::mps;
  }
  const ScopedContext scope;
  const std::scoped_lock lock(mutex_);
  return pages_.map(request.bytes);
}

void FenceAllocator::unmap_unused(const Mapping& mapping) {
  const ScopedContext scope;
  const std::scoped_lock lock(mutex_);
  pages_.unmap(mapping);
  pages_.release_cache();
}

void FenceAllocator::check(Fenced& allocation, const std::string& kernel) {
  if (!allocation.has_pattern || writes_logged_ == ShimLog::max_entries) {
    return;
  }
  if (auto write = allocation.redzones.find_write(streams_->side_stream())) {
    write->kernel = kernel;
    write->site = {.function = allocation.function,
                   .bytes = allocation.bytes,
                   .stack = frames_of(allocation.stack)};
    log_->add(*write);
    allocation.has_pattern = false;
    ++writes_logged_;
  }
}

void FenceAllocator::add_leak(const Fenced& allocation) {
  Leak& leak = leaks_[allocation.stack];
  ++leak.count;
  leak.bytes += allocation.bytes;
  leak.site.function = allocation.function;
}

}  // namespace cufault::shim
