#include <algorithm>
#include <set>
#include <utility>

#include <cufault/trace/shim/operation_queue.hpp>

namespace cufault::shim::tracing {
namespace {

void take_answer(const Target& target, checksum::Answer answer, const Site& user) {
  Buffer& buffer = *target.buffer;
  if (ArgumentHistory* const history = target.history) {
    history->was_written = history->was_written || answer.digest() != buffer.digest;
    // Zeros prove nothing: the kernel may be adding gradients that are still 0.
    history->times_unchanged += answer.digest() != 0 ? 1 : 0;
  }
  buffer.digest = answer.digest();
  buffer.found = answer.found();
  if (buffer.probe == nullptr) {
    return;
  }
  if ((buffer.found & checksum::pattern_bit) == 0) {
    std::exchange(buffer.probe, nullptr)->overwriter = &user;
  } else if (buffer.digest != 0 || ++buffer.early_uses > Buffer::max_early_uses) {
    buffer.probe = nullptr;
  }
}

}  // namespace

void OperationQueue::add(OperationPointer operation, ChecksumKernels& kernels) {
  for (const Target& target : operation->targets) {
    --target.buffer->calls_in_progress;
  }
  ++shared(counters_->unfinished_operations);
  queue_.push_back({std::move(operation), &kernels});
  // One stream may wait for long, while the others go on.
  constexpr std::size_t long_queue = 4096;
  collect(queue_.size() % long_queue == 0);
}

void OperationQueue::drop(Operation& operation, ChecksumKernels& kernels) {
  for (const Target& target : operation.targets) {
    --target.buffer->calls_in_progress;
    if (target.slot) {
      kernels.release_slot(*target.slot);
    }
    buffers_->finish(*target.buffer);
  }
}

void OperationQueue::collect(bool looks_past_unfinished) {
  for (; !queue_.empty() && has_arrived(queue_.front()); queue_.pop_front()) {
    write(queue_.front(), false);
  }
  if (!looks_past_unfinished) {
    return;
  }
  std::set<StreamId> behind;
  std::erase_if(queue_, [&](const Queued& queued) {
    const StreamId& stream = queued.operation->position.stream;
    if (behind.contains(stream) || !has_arrived(queued)) {
      behind.insert(stream);
      return false;
    }
    write(queued, false);
    return true;
  });
}

void OperationQueue::give_up(const ChecksumKernels& kernels) {
  collect(true);
  std::erase_if(queue_, [&](const Queued& queued) {
    if (queued.kernels == &kernels) {
      write(queued, true);
    }
    return queued.kernels == &kernels;
  });
}

bool OperationQueue::has_arrived(const Queued& queued) {
  return std::ranges::all_of(queued.operation->targets,
                             [&](const Target& target) {
                               return !target.slot ||
                                      queued.kernels->answer_in(*target.slot).has_arrived();
                             }) &&
         std::ranges::all_of(queued.operation->downloads,
                             [](const auto& download) { return download->digest != 0; });
}

void OperationQueue::write(const Queued& queued, bool has_faulted) {
  const Operation& operation = *queued.operation;
  const OperationKind kind = operation.site->kind;
  const bool is_fill = kind == OperationKind::alloc || kind == OperationKind::free;
  const bool is_unseen = kind == OperationKind::unseen_write;
  bool is_first = true;
  const auto add_entry = [&](TraceEntry entry) {
    entry.site = operation.site->number;
    entry.occurrence = operation.occurrence;
    entry.thread = operation.thread;
    entry.scalars = operation.scalars;
    entry.is_first = std::exchange(is_first, false);
    entry.has_faulted = has_faulted;
    writer_.add(entry);
  };
  for (const Target& target : operation.targets) {
    Buffer& buffer = *target.buffer;
    const std::uint64_t before = buffer.digest;
    if (target.slot && !has_faulted) {
      if (!is_fill) {
        take_answer(target, queued.kernels->answer_in(*target.slot), *operation.site);
      }
      queued.kernels->release_slot(*target.slot);
    }
    const bool has_entry = is_unseen ? buffer.digest != before
                                     : !is_fill && (target.is_summed || !buffer.is_on_host());
    if (kind == OperationKind::alloc) {
      buffer.fill.reset();
    } else if (has_entry) {
      add_entry({.digest = buffer.digest,
                 .bytes = buffer.bytes,
                 .buffer = buffer.id,
                 .allocation = buffer.site->number,
                 .offset = target.offset,
                 .found = static_cast<std::uint16_t>(buffer.found),
                 .parameter = target.parameter,
                 .is_new = std::exchange(buffer.is_new, false),
                 .has_changed = buffer.digest != before,
                 .is_on_host = buffer.is_on_host() && !is_unseen});
    }
    buffers_->finish(buffer);
  }
  std::uint16_t index = 0;
  for (const auto& download : operation.downloads) {
    const CopyRegion& region = download->region;
    add_entry({.digest = download->digest,
               .bytes = region.width * region.rows * region.slices,
               .offset = index++,
               .found = static_cast<std::uint16_t>(
                   !has_faulted && download->has_stray_word ? checksum::stray_bit : 0),
               .has_changed = !has_faulted,
               .is_on_host = true});
  }
  if (is_first && !is_fill && !is_unseen) {
    add_entry({});
  }
  --shared(counters_->unfinished_operations);
}

}  // namespace cufault::shim::tracing
