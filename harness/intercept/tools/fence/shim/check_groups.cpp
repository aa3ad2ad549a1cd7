#include "check_groups.hpp"

#include <algorithm>

#include <cufault/shim/driver.hpp>

namespace cufault::shim {

MarkPointer CheckGroups::add(const StreamId& stream, std::uint64_t launch,
                             std::span<const RedzoneCheck> checks) {
  Group& group = groups_[stream];
  if (!group.mark) {
    group.mark = state_->marks.open(stream, WorkKind::kernel);
    group.checks.reserve(CheckRequest::max_checks);
    has_any_ = true;
  }
  ++group.launches;
  group.last_launch = launch;
  for (RedzoneCheck check : checks) {
    const auto earlier = std::ranges::find(
        group.checks, check.zones.start, [](const RedzoneCheck& each) { return each.zones.start; });
    if (earlier == group.checks.end()) {
      group.checks.push_back(check);
    } else {
      const bool is_other =
          earlier->writer != check.writer || earlier->allocation_stack != check.allocation_stack;
      check.writer |= is_other ? RedzoneCheck::or_an_earlier_writer : 0;
      *earlier = check;
    }
  }
  return group.mark;
}

bool CheckGroups::is_full(const StreamId& stream) const {
  constexpr std::size_t max_launches = 32;
  constexpr std::size_t room_for_a_launch = 6;
  const Group& group = groups_.at(stream);
  return group.launches >= max_launches ||
         group.checks.size() + room_for_a_launch > CheckRequest::max_checks;
}

void CheckGroups::flush(CUstream stream) {
  if (has_any_) {
    flush(StreamId(stream));
  }
}

void CheckGroups::flush_all(CUcontext context) {
  std::vector<StreamId> streams;
  auto lock = state_->slots.lock();
  for (const auto& [stream, group] : groups_) {
    if (stream.context == context) {
      streams.push_back(stream);
    }
  }
  lock.unlock();
  for (const StreamId& stream : streams) {
    flush(stream);
  }
}

void CheckGroups::close(const Mark& mark) {
  if (mark.is_open) {
    flush(mark.stream);
    mark.is_open.wait(true);
  }
}

void CheckGroups::forget(CUcontext ended) {
  const auto lock = state_->slots.lock();
  std::erase_if(groups_, [&](const auto& entry) {
    if (entry.first.context == ended) {
      entry.second.mark->has_finished = true;
      entry.second.mark->is_open = false;
      entry.second.mark->is_open.notify_all();
    }
    return entry.first.context == ended;
  });
}

void CheckGroups::flush(const StreamId& stream) {
  auto lock = state_->slots.lock();
  const auto entry = groups_.extract(stream);
  has_any_ = !groups_.empty();
  lock.unlock();
  if (!entry) {
    return;
  }
  const Group& group = entry.mapped();
  const ScopedContext scope(stream.context);
  // Another thread may have begun a capture just after the last launch.
  if (!is_capturing(stream.stream) &&
      state_->checks.check(group.checks, stream.stream, group.last_launch)) {
    faults_->note_check(group.last_launch);
  }
  state_->marks.close(*group.mark);
}

}  // namespace cufault::shim
