#include "fence_allocator.hpp"

#include <unistd.h>

#include <algorithm>
#include <limits>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {

void FenceAllocator::set_upstream(Allocator& upstream) { upstream_ = &upstream; }

CUresult FenceAllocator::allocate(const AllocRequest& request, Block& block) {
  const StackId stack = state_->session->stacks().current();
  Caller caller{stack, state_->origins.of(stack)};
  if (const auto reason = why_left_alone(request, caller)) {
    return allocate_unguarded(request, *reason, block);
  }
  auto lock = state_->slots.lock();
  caller.alignment = factory_.alignment_for(stack, caller.origin);
  lock.unlock();
  return is_reusable(request, caller.origin) ? allocate_reusable(request, caller, block)
                                             : allocate_once(request, caller, block);
}

CUresult FenceAllocator::free(CUdeviceptr address, std::optional<CUstream> stream) {
  auto lock = state_->slots.lock();
  const SlotPointer slot = state_->slots.take(address, lock);
  if (slot && slot->is_reusable) {
    count_freed(*slot);
    state_->cache.put(slot);
    return CUDA_SUCCESS;
  }
  lock.unlock();
  if (!slot) {
    return free_unguarded(address, stream);
  }
  const StackId stack = state_->session->stacks().current();
  const CUresult result = slot->pages ? free_pages(*slot, stream) : free_padded(*slot, stream);
  lock.lock();
  if (result != CUDA_SUCCESS) {
    state_->slots.add(slot);
    return result;
  }
  count_freed(*slot);
  if (slot->pages) {
    state_->slots.note_freed(*slot, stack);
  }
  return CUDA_SUCCESS;
}

void FenceAllocator::count_other(const Alloc& alloc) {
  const std::uint64_t bytes = alloc.bytes.value_or(0);
  if (alloc.kind == MemoryKind::pinned) {
    const auto lock = state_->slots.lock();
    coverage_.add(Unfenced::host, bytes);  // Its free is not followed.
  } else if (alloc.mapped_at != 0) {
    const StackId stack = state_->session->stacks().current();
    const Origin origin = state_->origins.of(stack);
    if (origin.is_pooled) {
      audit_.log_pool(stack, bytes, origin.framework);
    }
    // Without its pool, a framework maps only what it needs for itself.
    const Unfenced reason =
        origin.is_program() || origin.is_pooled ? Unfenced::mapped : Unfenced::library;
    const auto lock = state_->slots.lock();
    coverage_.add(reason, bytes);
    unguarded_[alloc.mapped_at] = {reason, bytes, nullptr};
  }
}

void FenceAllocator::count_unmapped(AddressRange range) {
  const auto lock = state_->slots.lock();
  for (auto next = unguarded_.lower_bound(range.start);
       next != unguarded_.end() && range.holds(next->first); next = unguarded_.erase(next)) {
    coverage_.remove(next->second.reason, next->second.bytes);
  }
}

bool FenceAllocator::release_cache() {
  auto lock = state_->slots.lock();
  if (state_->graphs.has_active_capture()) {
    return false;
  }
  const std::vector<SlotPointer> cached = state_->cache.take_all();
  lock.unlock();
  release(cached);
  lock.lock();
  return factory_.pages().release_cache() || !cached.empty();
}

void FenceAllocator::give_peer_access(CUdevice owner, CUdevice peer) {
  const ScopedContext scope;
  const auto lock = state_->slots.lock();
  factory_.pages().share(owner, peer);
}

void FenceAllocator::check_all(CUcontext context) {
  auto lock = state_->slots.lock();
  std::vector<SlotPointer> slots = state_->slots.all(context);
  std::ranges::copy(state_->cache.all(context), std::back_inserter(slots));
  // Copies, since another thread may still free or reuse them.
  std::vector<Slot> intact;
  for (const SlotPointer& slot : slots) {
    if (!slot->filled_by || state_->marks.has_finished(*slot->filled_by, true)) {
      intact.push_back(*slot);
    }
  }
  lock.unlock();
  for (const Slot& slot : intact) {
    audit_.check(slot);
  }
}

void FenceAllocator::forget(CUcontext ended) {
  auto lock = state_->slots.lock();
  std::vector<SlotPointer> slots = state_->slots.all(ended);
  std::size_t reusable_bytes = 0;
  for (const SlotPointer& slot : slots) {
    state_->slots.take(slot->zones.start, lock);
    count_freed(*slot);
    audit_.add_leak(*slot);
    reusable_bytes += slot->is_reusable ? slot->memory.bytes : 0;
  }
  std::ranges::copy(state_->cache.forget(ended, reusable_bytes), std::back_inserter(slots));
  for (const SlotPointer& slot : slots) {
    state_->slots.remove(*slot);
    if (slot->pages) {
      factory_.pages().unmap(*slot->pages);
    }
  }
  factory_.pages().release_cache();
  std::erase_if(unguarded_, [&](const auto& entry) {
    const Unguarded& each = entry.second;
    coverage_.remove(each.reason, each.context == ended ? each.bytes : 0);
    return each.context == ended;
  });
}

void FenceAllocator::finish(bool lists_leaks) {
  if (owner_ != getpid()) {
    return;
  }
  auto lock = state_->slots.lock();
  for (const SlotPointer& slot : state_->slots.all(nullptr)) {
    audit_.add_leak(*slot);
  }
  lock.unlock();
  if (lists_leaks) {
    audit_.log_leaks();
  }
  shared(state_->log.counters().unchecked_processes) -= state_->log.expects_fault() ? 0 : 1;
}

std::optional<Unfenced> FenceAllocator::why_left_alone(const AllocRequest& request,
                                                       const Caller& caller) const {
  if (caller.origin.is_library) {
    return Unfenced::library;
  }
  if (std::ranges::count(state_->settings.excepted_sites, caller.origin.site) > 0) {
    return Unfenced::excepted;
  }
  if (request.bytes > std::numeric_limits<std::size_t>::max() / 2) {
    return Unfenced::no_room;
  }
  if (request.stream && is_capturing(*request.stream) && !is_reusable(request, caller.origin)) {
    return Unfenced::graph;
  }
  static const bool has_mps = is_under_mps();  // All of a process's contexts, or none.
  return has_mps ? std::optional(Unfenced::mps) : std::nullopt;
}

bool FenceAllocator::is_reusable(const AllocRequest& request, const Origin& origin) const {
  return state_->settings.reuses && origin.framework != nullptr && !origin.is_pooled &&
         request.kind != MemoryKind::managed;
}

CUresult FenceAllocator::allocate_unguarded(const AllocRequest& request, Unfenced reason,
                                            Block& block) {
  const CUresult result = upstream_->allocate(request, block);
  if (result == CUDA_SUCCESS) {
    const auto lock = state_->slots.lock();
    coverage_.add(reason, request.bytes);
    unguarded_[block.address] = {reason, request.bytes, context_of(request.stream)};
  }
  return result;
}

CUresult FenceAllocator::allocate_reusable(const AllocRequest& request, const Caller& caller,
                                           Block& block) {
  std::optional<ScopedContext> scope;
  if (request.stream) {
    scope.emplace(context_of(request.stream));
  }
  auto lock = state_->slots.lock();
  std::optional<Unfenced> reason = factory_.why_no_pages(request.bytes, caller.stack, true);
  if (reason == Unfenced::unsupported) {
    lock.unlock();
    return allocate_unguarded(request, *reason, block);
  }
  const LastWork last = FenceState::last_work;
  const SlotRequest wanted{
      .stream = StreamId(
          request.stream.value_or(last.stream != nullptr ? last.stream : state_->last_stream)),
      .alignment = caller.alignment,
      .has_pages = !reason,
      .bytes = request.bytes,
      .capacity = factory_.capacity_for(request.bytes, !reason),
      .is_any_capture_active = state_->graphs.has_active_capture(),
      .capture = state_->graphs.has_active_capture() ? state_->graphs.find(last.graph) : nullptr};
  SlotPointer slot = state_->cache.take(wanted);
  if (slot) {
    place(*slot, request, caller, reason);
  } else {
    const auto surplus =
        wanted.is_any_capture_active ? std::vector<SlotPointer>() : state_->cache.take_surplus();
    lock.unlock();
    const ScopedContext relaxed;  // The driver then also allocates during a capture.
    release(surplus);
    if (const CUresult error = make_slot({.bytes = request.bytes}, reason, slot);
        error != CUDA_SUCCESS) {
      return error;
    }
    slot->is_reusable = has_tensors_ = true;
    place(*slot, request, caller, reason);
    fill_now(*slot);
    lock.lock();
    state_->cache.note_new(*slot);
  }
  if (slot->belongs_to_graphs()) {
    state_->graphs.pin_to_active(*slot);
    slot->allocated_in = wanted.capture;
  }
  hand_out(slot, block);
  return CUDA_SUCCESS;
}

CUresult FenceAllocator::allocate_once(const AllocRequest& request, const Caller& caller,
                                       Block& block) {
  std::optional<Unfenced> reason =
      request.kind == MemoryKind::pool ? Unfenced::pool : Unfenced::managed;
  if (request.kind == MemoryKind::device) {
    const ScopedContext scope(context_of(request.stream));
    const auto lock = state_->slots.lock();
    reason = factory_.why_no_pages(request.bytes, caller.stack, false);
  }
  if (reason == Unfenced::unsupported) {
    return allocate_unguarded(request, *reason, block);
  }
  SlotPointer slot;
  CUresult result = make_slot(request, reason, slot);
  if (result == CUDA_SUCCESS && slot->pages) {
    result = add_proxy(*slot, request);
  }
  if (result != CUDA_SUCCESS) {
    // The pages or the redzones may have taken the last of the memory.
    return result == CUDA_ERROR_OUT_OF_MEMORY
               ? allocate_unguarded(request, Unfenced::no_room, block)
               : result;
  }
  const ScopedContext scope(slot->context);
  place(*slot, request, caller, reason);
  if (request.stream && !slot->pages) {
    fill_in_order(*slot, *request.stream);
  } else {
    fill_now(*slot);
  }
  if (caller.origin.is_pooled) {
    audit_.log_pool(caller.stack, request.bytes, caller.origin.framework);
  } else if (caller.origin.is_program() && request.bytes >= PoolEvidence::min_bytes &&
             !slot->filled_by) {
    slot->pool_evidence.emplace(slot->facts().range, state_->session->streams().side_stream());
  }
  const auto lock = state_->slots.lock();
  hand_out(slot, block);
  return CUDA_SUCCESS;
}

CUresult FenceAllocator::make_slot(AllocRequest request, std::optional<Unfenced>& reason,
                                   SlotPointer& slot) {
  {
    const ScopedContext scope(context_of(request.stream));
    const auto make_guarded = [&] {
      const auto lock = state_->slots.lock();
      slot = factory_.make_guarded(request.bytes);
      return slot != nullptr;
    };
    // Cached slots may be what takes up the room.
    if (!reason && (make_guarded() || (release_cache() && make_guarded()))) {
      return CUDA_SUCCESS;
    }
    slot = factory_.make_padded(request.bytes);
  }
  reason = reason.value_or(Unfenced::no_room);
  request.bytes = slot->memory.bytes;
  Block block;
  const CUresult result = upstream_->allocate(request, block);
  slot->memory.start = block.address;
  return result;
}

CUresult FenceAllocator::add_proxy(Slot& slot, AllocRequest request) {
  request.bytes = 1;
  Block proxy;
  const CUresult result = upstream_->allocate(request, proxy);
  slot.proxy = proxy.address;
  if (result != CUDA_SUCCESS) {
    unmap(slot);
    const auto lock = state_->slots.lock();
    factory_.pages().release_cache();
  }
  return result;
}

void FenceAllocator::place(Slot& slot, const AllocRequest& request, const Caller& caller,
                           std::optional<Unfenced> reason) const {
  slot.alignment = caller.alignment;
  slot.is_workspace = slot.is_reusable;
  const Redzones zones = factory_.lay_out(slot, request.bytes);
  if (zones.start != slot.zones.start || zones.bytes != slot.zones.bytes) {
    if (slot.pattern == Slot::Pattern::intact) {
      slot.former = RedzoneCheck{slot.zones, slot.stack};
    }
    slot.zones = zones;
    slot.pattern = Slot::Pattern::missing;
  }
  slot.stack = caller.stack;
  slot.origin = caller.origin;
  slot.function = request.function;
  slot.reason = reason;
  slot.stream = request.stream ? std::optional(StreamId(*request.stream)) : std::nullopt;
}

void FenceAllocator::fill_now(Slot& slot) const {
  // A fault that comes just now is left for the program's next call.
  if (fill_redzones(slot.zones, state_->session->streams().side_stream()) == CUDA_SUCCESS) {
    slot.pattern = Slot::Pattern::intact;
  }
}

void FenceAllocator::fill_in_order(Slot& slot, CUstream stream) const {
  const RedzoneCheck check{slot.zones};
  if (state_->checks.fill({&check, 1}, stream)) {
    slot.pattern = Slot::Pattern::intact;
  }
  slot.filled_by = state_->marks.record(stream, WorkKind::other);
}

void FenceAllocator::hand_out(const SlotPointer& slot, Block& block) {
  block = {.address = slot->zones.start, .hides_bounds = true};
  slot->checked_after_graph = state_->unknown_graph_launches;
  state_->slots.add(slot);
  factory_.count_live(*slot);
  coverage_.add(slot->reason, slot->zones.bytes);
  if (owner_ == 0) {
    owner_ = getpid();
    shared(state_->log.counters().unchecked_processes) += state_->log.expects_fault() ? 0 : 1;
  }
}

CUresult FenceAllocator::free_unguarded(CUdeviceptr address, std::optional<CUstream> stream) {
  auto lock = state_->slots.lock();
  if (factory_.pages().has_reserved(address)) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (const auto entry = unguarded_.extract(address)) {
    coverage_.remove(entry.mapped().reason, entry.mapped().bytes);
  }
  lock.unlock();
  return upstream_->free(address, stream);
}

CUresult FenceAllocator::free_pages(Slot& slot, std::optional<CUstream> stream) {
  CUresult result = CUDA_SUCCESS;
  if (stream && !is_capturing(*stream)) {
    const ScopedContext scope;
    result = driver().cuStreamSynchronize(*stream);
  }
  result = result == CUDA_SUCCESS ? upstream_->free(slot.proxy, stream) : result;
  if (result != CUDA_SUCCESS) {
    return result;
  }
  const ScopedContext scope(slot.context);
  state_->marks.wait_for(slot.doubtful_checks);
  audit_.check(slot);
  unmap(slot);
  return CUDA_SUCCESS;
}

CUresult FenceAllocator::free_padded(Slot& slot, std::optional<CUstream> stream) {
  if (stream && !is_capturing(*stream)) {
    const ScopedContext scope(slot.context);
    for (const MarkPointer& mark : slot.doubtful_checks) {
      StreamMarks::order_before(*mark, *stream);
    }
    const RedzoneCheck last{slot.zones, slot.stack};
    if (slot.pattern == Slot::Pattern::intact && !slot.pool_evidence) {
      state_->checks.check({&last, 1}, *stream);
    } else if (driver().cuStreamSynchronize(*stream) == CUDA_SUCCESS) {
      audit_.check(slot);
    }
  } else if (auto lock = state_->slots.lock(); !state_->graphs.has_active_capture()) {
    lock.unlock();
    const ScopedContext scope(slot.context);
    if (driver().cuCtxSynchronize() == CUDA_SUCCESS) {  // As the free is about to.
      audit_.check(slot);
    }
  }
  return upstream_->free(slot.memory.start, stream);
}

void FenceAllocator::release(const std::vector<SlotPointer>& cached) {
  for (const SlotPointer& slot : cached) {
    const ScopedContext scope(slot->context);
    state_->marks.wait_for(slot->uses);
    state_->marks.wait_for(slot->possible_uses);
    audit_.check(*slot);
    auto lock = state_->slots.lock();
    state_->slots.remove(*slot);
    lock.unlock();
    if (slot->pages) {
      unmap(*slot);
    } else {
      upstream_->free(slot->memory.start, std::nullopt);
    }
  }
}

void FenceAllocator::unmap(const Slot& slot) {
  const ScopedContext scope(slot.context);
  const auto lock = state_->slots.lock();
  factory_.pages().unmap(slot.pages.value_or(Mapping{}));
}

void FenceAllocator::count_freed(const Slot& slot) {
  factory_.count_freed(slot);
  coverage_.remove(slot.reason, slot.zones.bytes);
}

}  // namespace cufault::shim
