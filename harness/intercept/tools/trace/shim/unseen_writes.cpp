#include <algorithm>
#include <iterator>

#include <cufault/trace/shim/unseen_writes.hpp>

namespace cufault::shim::tracing {
namespace {

/// Whether a kernel may have left a result there that no checksum has seen. Pinned memory that an
/// operation was given is most often a staging buffer.
bool may_hide_results(const Buffer& buffer) {
  return buffer.is_summed && buffer.is_on_host() &&
         (buffer.kind == MemoryKind::managed ||
          (buffer.allocations_at_first_use == 0 && !buffer.is_in_a_graphs_copy));
}

}  // namespace

void UnseenWrites::look_before(const Operation& next, const Event& event) {
  std::vector<Target> targets;
  std::ranges::copy_if(next.targets, std::back_inserter(targets), [](const Target& target) {
    return target.is_summed && target.buffer->is_on_host();
  });
  if (!targets.empty()) {
    Site& site = state_->sites.site_of(OperationKind::unseen_write, event.entry.name);
    submit(std::make_shared<Operation>(Operation{.site = &site,
                                                 .position = next.position,
                                                 .occurrence = site.calls++,
                                                 .thread = next.thread,
                                                 .targets = std::move(targets)}),
           event.stream, false);
  }
}

void UnseenWrites::look_before_free(CUdeviceptr address, const Event& event) {
  auto lock = state_->buffers.lock();
  const BufferPointer buffer = state_->buffers.find(address);
  if (!buffer || buffer->start != address || !may_hide_results(*buffer) ||
      state_->graphs.has_active_capture()) {
    return;
  }
  const ScopedContext scope(buffer->context);
  const bool has_kernels = state_->kernels() != nullptr;
  lock.unlock();
  const auto wait = [] { return driver().cuCtxSynchronize(); };
  if (has_kernels && state_->schedule->forward({.details = Sync{}}, wait) == CUDA_SUCCESS) {
    look_last(buffer, event.entry.name);
  }
}

void UnseenWrites::look_at_end(CUcontext context) {
  auto lock = state_->buffers.lock();
  std::vector<BufferPointer> buffers = state_->buffers.all(context);
  std::erase_if(buffers, [](const BufferPointer& each) { return !may_hide_results(*each); });
  std::ranges::sort(buffers, {}, &Buffer::id);
  lock.unlock();
  for (const BufferPointer& buffer : buffers) {
    look_last(buffer, "exit");
  }
}

void UnseenWrites::look_last(const BufferPointer& buffer, const char* function) {
  CUstream stream = state_->order.side_stream();
  Site& site = state_->sites.site_of(OperationKind::unseen_write, function);
  submit(std::make_shared<Operation>(Operation{.site = &site,
                                               .position = state_->order.add(stream),
                                               .occurrence = site.calls++,
                                               .thread = state_->sites.thread_number(),
                                               .targets = {{buffer}}}),
         stream, true);
}

void UnseenWrites::submit(const OperationPointer& look, CUstream stream, bool waits) {
  auto lock = state_->buffers.lock();
  state_->buffers.begin(*look);
  lock.unlock();
  state_->schedule->submit_own(
      stream, look, [this, look, waits](CUstream chosen) { return sum_(look, waits, chosen); });
}

}  // namespace cufault::shim::tracing
