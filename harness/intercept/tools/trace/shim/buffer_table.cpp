#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include <cufault/trace/shim/buffer_table.hpp>

namespace cufault::shim::tracing {

void BufferTable::add(const BufferPointer& buffer) {
  ++allocations_;
  if (free_ids_.empty()) {
    free_ids_.push_back(++last_id_);
  }
  buffer->id = free_ids_.back();
  free_ids_.pop_back();
  live_[buffer->start] = buffer;
}

BufferPointer BufferTable::remove(CUdeviceptr start) {
  auto entry = live_.extract(start);
  if (!entry) {
    return nullptr;
  }
  entry.mapped()->is_freed = true;
  learn_workspace(*entry.mapped());
  return std::move(entry.mapped());
}

BufferPointer BufferTable::find(CUdeviceptr address) const {
  const auto next = live_.upper_bound(address);
  if (next == live_.begin()) {
    return nullptr;
  }
  const BufferPointer& nearest = std::prev(next)->second;
  return address - nearest->start < nearest->bytes ? nearest : nullptr;
}

std::vector<BufferPointer> BufferTable::all(CUcontext context) const {
  std::vector<BufferPointer> buffers;
  for (const auto& [start, buffer] : live_) {
    if (buffer->context == context) {
      buffers.push_back(buffer);
    }
  }
  return buffers;
}

void BufferTable::begin(Operation& operation) {
  const OperationKind kind = operation.site->kind;
  const bool is_use = kind < OperationKind::alloc;
  const auto is_first_used = [&](const Target& target) {
    const std::uint64_t since = target.buffer->allocations_at_first_use;
    return since == 0 || since == allocations_;
  };
  const bool has_two_new = std::ranges::count_if(operation.targets, is_first_used) > 1;
  for (const Target& target : operation.targets) {
    Buffer& buffer = *target.buffer;
    ++buffer.pending;
    ++buffer.calls_in_progress;
    if (is_use) {
      const Origin& origin = operation.site->origin;
      buffer.is_only_for_nvidia = buffer.is_only_for_nvidia && origin.is_nvidias;
      buffer.is_for_one_kernel = buffer.allocations_at_first_use == 0 && origin.is_library;
      buffer.came_with_an_output = buffer.came_with_an_output || has_two_new;
      buffer.allocations_at_first_use =
          buffer.allocations_at_first_use != 0 ? buffer.allocations_at_first_use : allocations_;
    }
    if (is_use || kind == OperationKind::free) {
      add_access(operation, buffer);
    }
  }
}

void BufferTable::leave_out_inputs(Operation& operation) const {
  constexpr std::size_t min_bytes = 1U << 20U;
  constexpr int min_times_unchanged = 2;
  const auto is_new_output = [](const Target& target) {
    return target.is_summed && target.buffer->allocations_at_first_use == 0 &&
           target.buffer->site->origin.framework != nullptr;
  };
  if (operation.site->kind != OperationKind::launch || !operation.site->origin.is_library ||
      std::ranges::none_of(operation.targets, is_new_output)) {
    return;
  }
  // A kernel may start to write later, so it is checked again, ever more rarely.
  const bool is_checked_again = std::has_single_bit(operation.occurrence);
  for (Target& target : operation.targets) {
    const Buffer& buffer = *target.buffer;
    const std::uint64_t first_use = buffer.allocations_at_first_use;
    if (!target.is_summed || buffer.bytes < min_bytes || buffer.is_on_host() || first_use == 0 ||
        first_use == allocations_) {
      continue;
    }
    target.history = &operation.site->arguments[target.offset];
    target.is_summed = is_checked_again || target.history->was_written ||
                       target.history->times_unchanged < min_times_unchanged;
  }
}

void BufferTable::finish(Buffer& buffer) {
  --buffer.pending;
  recycle_if_unused(buffer);
}

void BufferTable::recycle_if_unused(Buffer& buffer) {
  if (buffer.is_freed && buffer.pending == 0 && buffer.id != 0) {
    free_ids_.push_back(std::exchange(buffer.id, 0));
  }
}

void BufferTable::add_access(Operation& operation, Buffer& buffer) {
  constexpr std::size_t max_accesses = 16;
  constexpr std::size_t max_pairs = 10'000;
  const StreamId& stream = operation.position.stream;
  std::erase_if(buffer.accesses, [&](const Access& earlier) {
    return earlier.position.stream == stream ? earlier.site == operation.site
                                             : order_->has_finished(earlier.position);
  });
  for (const Access& earlier : buffer.accesses) {
    if (earlier.position.stream != stream && !order_->precedes(earlier.position, stream.stream)) {
      operation.unordered.emplace_back(earlier, buffer.site);
      const UnorderedPair pair{earlier.site->number, operation.site->number, buffer.site->number};
      if (logged_pairs_.size() < max_pairs && logged_pairs_.insert(pair).second) {
        log_->add(pair);
      }
    }
  }
  const auto is_own = [&](const Access& each) { return each.position.stream == stream; };
  if (std::cmp_equal(std::ranges::count_if(buffer.accesses, is_own), max_accesses)) {
    buffer.accesses.erase(std::ranges::find_if(buffer.accesses, is_own));
  }
  buffer.accesses.push_back({operation.position, operation.site});
}

/// A workspace is allocated beside an output for one call of a library, and is freed before
/// anything else is allocated.
void BufferTable::learn_workspace(const Buffer& freed) {
  std::atomic<Site::Use>& use = freed.site->use;
  if (freed.allocations_at_first_use == 0) {
    return;
  }
  // One call of NVIDIA's libraries may be several kernels.
  const bool is_for_one_call = freed.is_only_for_nvidia || freed.is_for_one_kernel;
  if (freed.site->origin.framework == nullptr || !is_for_one_call || !freed.came_with_an_output ||
      freed.allocations_at_first_use != allocations_) {
    use = Site::Use::other;
  } else if (use == Site::Use::unknown) {
    use = Site::Use::workspaces;
    log_->add(WorkspaceSite{freed.site->number});
  }
}

}  // namespace cufault::shim::tracing
