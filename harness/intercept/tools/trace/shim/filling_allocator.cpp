#include <algorithm>
#include <iterator>
#include <limits>
#include <span>
#include <string>

#include <cufault/base/scramble.hpp>
#include <cufault/trace/shim/filling_allocator.hpp>

namespace cufault::shim::tracing {
namespace {

/// Reading more would migrate pages that the program may never touch, and that may not fit.
constexpr std::size_t max_managed_bytes = std::size_t{1} << 30U;

}  // namespace

CUresult FillingAllocator::allocate(const AllocRequest& request, Block& block) {
  const StackId stack = state_->session->stacks().current();
  Site& site = state_->sites.site_at(stack, OperationKind::alloc, request.function, nullptr);
  const bool is_managed = request.kind == MemoryKind::managed;
  if (site.origin.is_library || request.bytes > std::numeric_limits<std::size_t>::max() / 2) {
    return upstream_->allocate(request, block);
  }
  if (!request.stream && !is_managed) {
    note_pool(site.origin);
  }
  AllocRequest padded = request;
  padded.bytes += redzone_bytes(request.kind);
  if (const CUresult result = upstream_->allocate(padded, block); result != CUDA_SUCCESS) {
    return result;
  }
  block.hides_bounds = block.hides_bounds || padded.bytes != request.bytes;
  const bool is_workspace = site.use == Site::Use::workspaces && !state_->options.patterns;
  const auto buffer = std::make_shared<Buffer>(
      Buffer{.start = block.address,
             .bytes = request.bytes,
             .kind = request.kind,
             .context = context_of(request.stream),
             .site = &site,
             .is_stream_ordered = request.stream.has_value(),
             .is_summed = !is_workspace && (!is_managed || request.bytes <= max_managed_bytes)});
  add_fresh(buffer, stack, request.stream);
  return CUDA_SUCCESS;
}

CUresult FillingAllocator::free(CUdeviceptr address, std::optional<CUstream> stream) {
  auto lock = state_->buffers.lock();
  if (std::ranges::count(quarantine_, address, &Buffer::start) > 0) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const BufferPointer buffer = state_->buffers.find(address);
  const bool is_during_capture = state_->graphs.has_active_capture();
  lock.unlock();
  if (!buffer || buffer->start != address || buffer->kind == MemoryKind::pinned) {
    return state_->schedule->forward({.details = Free{address}},
                                     [&] { return upstream_->free(address, stream); });
  }
  if (!buffer->is_mapped || (is_during_capture && (!stream || is_capturing(*stream)))) {
    return state_->schedule->forward({.details = Free{address}},
                                     [&] { return release(*buffer, stream); });
  }
  return stream ? free_in_order(buffer, *stream) : free_now(buffer);
}

void FillingAllocator::add_other(const Event& event, const Alloc& alloc) {
  if (alloc.kind != MemoryKind::pinned && alloc.kind != MemoryKind::physical) {
    return;
  }
  Site& site = state_->sites.site_of(OperationKind::alloc, event.entry.name);
  if (alloc.kind == MemoryKind::physical) {
    note_pool(site.origin);
  } else if (!site.origin.is_nvidias && alloc.bytes.value_or(0) > 0) {
    const auto start = reinterpret_cast<CUdeviceptr>(*alloc.pinned_at);
    const auto buffer = std::make_shared<Buffer>(
        Buffer{.start = start,
               .bytes = alloc.bytes.value_or(0),
               .kind = MemoryKind::pinned,
               .context = current_context(),
               .site = &site,
               .is_registered = alloc.is_registered,
               .is_summed = start % 16 == 0 && device_address_of(start) == start});
    const auto lock = state_->buffers.lock();
    state_->buffers.add(buffer);
  }
}

void FillingAllocator::remove_pinned(void* address) {
  auto lock = state_->buffers.lock();
  const BufferPointer found = state_->buffers.find(reinterpret_cast<CUdeviceptr>(address));
  if (!found || found->kind != MemoryKind::pinned || on_host(found->start) != address) {
    return;
  }
  state_->buffers.remove(found->start);
  state_->buffers.recycle_if_unused(*found);
  if (found->pending > 0 && !state_->graphs.has_active_capture()) {
    lock.unlock();
    const ScopedContext scope(found->context);
    driver().cuCtxSynchronize();
  }
}

void FillingAllocator::release_quarantine() {
  auto lock = state_->buffers.lock();
  const auto unused =
      std::ranges::partition(quarantine_, [](const auto& buffer) { return buffer->pending > 0; });
  const std::vector<BufferPointer> buffers(unused.begin(), unused.end());
  quarantine_.erase(unused.begin(), unused.end());
  lock.unlock();
  for (const BufferPointer& buffer : buffers) {
    const ScopedContext scope(buffer->context);
    upstream_->free(buffer->start, buffer->is_stream_ordered
                                       ? std::optional(state_->order.side_stream())
                                       : std::nullopt);
  }
}

bool FillingAllocator::drain_quarantine() {
  auto lock = state_->buffers.lock();
  if (quarantine_.empty() || state_->graphs.has_active_capture()) {
    return false;
  }
  lock.unlock();
  state_->schedule->forward({.details = Sync{}}, [] { return driver().cuCtxSynchronize(); });
  lock.lock();
  state_->queue.collect(true);
  lock.unlock();
  release_quarantine();
  return driver().cuCtxSynchronize() == CUDA_SUCCESS;
}

void FillingAllocator::forget(CUcontext ended) {
  std::erase_if(quarantine_, [&](const auto& buffer) { return buffer->context == ended; });
  for (const BufferPointer& buffer : state_->buffers.all(ended)) {
    state_->buffers.remove(buffer->start);
    state_->buffers.recycle_if_unused(*buffer);
  }
}

void FillingAllocator::note_pool(const Origin& origin) {
  const auto lock = state_->buffers.lock();
  if (origin.is_pooled && pooled_.insert(origin.framework).second) {
    state_->session->log().add(PooledFramework{std::string(origin.framework->name)});
  }
}

std::size_t FillingAllocator::redzone_bytes(MemoryKind kind) const {
  // Only after the end, so that the address stays the one that IPC and the driver know.
  constexpr std::size_t bytes = 512;
  return state_->options.patterns && kind != MemoryKind::managed ? bytes : 0;
}

checksum::Request FillingAllocator::fill_request(const Buffer& buffer,
                                                 std::uint32_t pattern) const {
  checksum::Request request{
      .redzone_offset = buffer.bytes,
      .pattern = pattern,
      .redzone_pattern = state_->options.patterns.value_or(Patterns{}).redzone,
      .parts = {}};
  request.parts[0] = {buffer.start, buffer.bytes + redzone_bytes(buffer.kind)};
  return request;
}

void FillingAllocator::add_fresh(const BufferPointer& buffer, StackId stack,
                                 std::optional<CUstream> stream) {
  auto lock = state_->buffers.lock();
  const bool is_captured = stream && state_->graphs.has_active_capture() && is_capturing(*stream);
  const std::optional<std::uint32_t> pattern = choose_pattern(*buffer, stack);
  buffer->found = pattern.value_or(0) != 0 ? checksum::pattern_bit : 0;
  buffer->is_mapped = !is_captured;
  state_->buffers.add(buffer);
  if (is_captured) {
    state_->graphs.captured_on(*stream).add(buffer);
  }
  lock.unlock();
  if (!pattern) {
    return;
  }
  if (!stream) {
    fill_now(*buffer, *pattern);
    return;
  }
  const ScopedContext scope(buffer->context);
  lock.lock();
  const ChecksumKernels* const kernels = state_->kernels();
  if (kernels != nullptr && is_captured) {
    lock.unlock();
    kernels->fill(fill_request(*buffer, *pattern), *stream);
  } else if (kernels != nullptr) {
    const auto operation =
        std::make_shared<Operation>(Operation{buffer->site, state_->order.add(*stream)});
    operation->targets.push_back({buffer});
    buffer->fill = operation->position;
    state_->buffers.begin(*operation);
    lock.unlock();
    fill_in_order(operation, fill_request(*buffer, *pattern), *stream);
  }
}

std::optional<std::uint32_t> FillingAllocator::choose_pattern(Buffer& buffer, StackId stack) {
  constexpr std::size_t max_histories = 100'000;
  const std::uint64_t key = scramble(stack, buffer.bytes);
  if (!buffer.is_summed) {
    return std::nullopt;
  }
  if (state_->options.patterns) {
    return state_->options.patterns->fresh;
  }
  // Only a framework's memory is known to hold old values from its second use on.
  if (buffer.site->origin.framework == nullptr || !buffer.is_stream_ordered ||
      state_->graphs.has_active_capture() ||
      (histories_.size() == max_histories && !histories_.contains(key))) {
    return 0;
  }
  FillHistory& history = histories_[key];
  history.allocations = std::min(history.allocations + 1, 3);
  if (history.allocations == 2) {
    buffer.probe = &history;
    return checksum::nan_pattern;
  }
  buffer.overwriter = history.overwriter;
  return history.overwriter != nullptr ? std::nullopt : std::optional(0U);
}

void FillingAllocator::fill_now(const Buffer& buffer, std::uint32_t pattern) {
  const ScopedContext scope(buffer.context);
  auto lock = state_->buffers.lock();
  const ChecksumKernels* const kernels = state_->kernels();
  lock.unlock();
  // The driver clears managed memory, whose pages should stay where they are.
  if (kernels != nullptr && (buffer.kind != MemoryKind::managed || pattern != 0)) {
    CUstream stream = state_->order.side_stream();
    kernels->fill(fill_request(buffer, pattern), stream);
    driver().cuStreamSynchronize(stream);  // A fault is left for the program's next call.
  }
}

CUresult FillingAllocator::fill_in_order(const OperationPointer& operation,
                                         const checksum::Request& request, CUstream stream) {
  auto lock = state_->buffers.lock();
  ChecksumKernels& kernels = *state_->kernels();
  const auto slot = operation->targets.front().slot = kernels.take_slot();
  lock.unlock();
  checksum::Request with_slot = request;
  with_slot.parts[0].slot = slot.value_or(checksum::Part::no_slot);
  const CUresult result = kernels.fill(with_slot, stream);
  lock.lock();
  if (result == CUDA_SUCCESS) {
    state_->queue.add(operation, kernels);
  } else {
    operation->targets.front().buffer->fill.reset();
    state_->queue.drop(*operation, kernels);
  }
  return result;
}

CUresult FillingAllocator::free_in_order(const BufferPointer& buffer, CUstream stream) {
  std::optional<ScopedContext> scope;
  if (buffer->context != current_context() || state_->options.patterns) {
    scope.emplace(context_of(stream));
  }
  state_->order.enter(stream);
  const auto precedes = [&, own = StreamId(stream)](const StreamPosition& position) {
    return position.stream == own || state_->order.table().precedes(position, stream);
  };
  const auto& patterns = state_->options.patterns;
  auto lock = state_->buffers.lock();
  if (state_->kernels() == nullptr ||
      (!patterns && buffer->calls_in_progress == 0 && (!buffer->fill || precedes(*buffer->fill)) &&
       std::ranges::all_of(buffer->accesses, precedes, &Access::position))) {
    state_->buffers.remove(buffer->start);
    state_->buffers.recycle_if_unused(*buffer);
    lock.unlock();
    return upstream_->free(buffer->start, stream);
  }
  lock.unlock();

  const OperationPointer operation =
      state_->new_operation(state_->sites.site_of(OperationKind::free, "cuMemFreeAsync"), stream);
  operation->targets.push_back({buffer});
  // A fill of no bytes only says when the stream has reached the free.
  checksum::Request request = fill_request(*buffer, patterns.value_or(Patterns{}).freed);
  request.parts[0].bytes = patterns && buffer->context == current_context() ? buffer->bytes : 0;
  lock.lock();
  state_->buffers.begin(*operation);
  state_->buffers.remove(buffer->start);
  quarantine_.push_back(buffer);
  lock.unlock();
  return state_->schedule->submit_own(stream, operation, [this, operation, request](CUstream on) {
    return fill_in_order(operation, request, on);
  });
}

CUresult FillingAllocator::free_now(const BufferPointer& buffer) {
  const auto& patterns = state_->options.patterns;
  const ScopedContext scope(buffer->context);
  auto lock = state_->buffers.lock();
  const bool must_wait = patterns || buffer->pending > 0;
  lock.unlock();
  if (must_wait) {
    const CUresult waited =
        state_->schedule->forward({.details = Sync{}}, [] { return driver().cuCtxSynchronize(); });
    if (waited != CUDA_SUCCESS) {
      return waited;
    }
  }
  if (!buffer->is_stream_ordered) {
    state_->order.note_wait(Sync::Scope::context, CU_STREAM_LEGACY);  // As the driver's free does.
  }
  if (patterns && buffer->is_summed) {
    fill_now(*buffer, patterns->freed);
  }
  lock.lock();
  state_->queue.collect(true);
  state_->buffers.remove(buffer->start);
  state_->buffers.recycle_if_unused(*buffer);
  if (buffer->pending > 0) {  // Another thread is launching.
    quarantine_.push_back(buffer);
    return CUDA_SUCCESS;
  }
  lock.unlock();
  return upstream_->free(buffer->start, std::nullopt);
}

CUresult FillingAllocator::release(Buffer& buffer, std::optional<CUstream> stream) {
  const CUresult result = upstream_->free(buffer.start, stream);
  const auto lock = state_->buffers.lock();
  // Another thread may already have been given the address.
  if (result == CUDA_SUCCESS && state_->buffers.find(buffer.start).get() == &buffer) {
    state_->buffers.remove(buffer.start);
  }
  buffer.is_freed = result == CUDA_SUCCESS;
  state_->buffers.recycle_if_unused(buffer);
  return result;
}

}  // namespace cufault::shim::tracing
