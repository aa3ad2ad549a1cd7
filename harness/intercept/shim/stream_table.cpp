#include <algorithm>

#include <cufault/shim/driver.hpp>
#include <cufault/shim/stream_table.hpp>

namespace cufault::shim {
namespace {

constexpr EventMask queued_work = events<Launch, GraphLaunch, Copy, Memset>;

template <class Map>
auto value_or_empty(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : typename Map::mapped_type{};
}

template <class Clock>
void advance(Clock& clock, const Clock& other) {
  for (const auto& [stream, operations] : other) {
    clock[stream] = std::max(clock[stream], operations);
  }
}

/// Only a blocking copy to the host is sure to have waited for its stream.
bool waits_for_stream(const Copy& copy) {
  return !copy.is_async && copy.regions.front().stated_destination == Destination::host;
}

}  // namespace

StreamId::StreamId(CUstream handle)
    : stream(handle),
      context(current_context()),
      thread(handle == CU_STREAM_PER_THREAD ? std::this_thread::get_id() : std::thread::id()) {}

EventMask StreamTable::wants() const {
  return queued_work | events<Sync, EventRecord, EventDestroy, StreamWait, ContextEnd>;
}

CUresult StreamTable::intercept(const Event& event, const Run& next) {
  // Taken first, since a wait or an event says nothing of what another thread queues meanwhile.
  const Clock covered = covered_by(event);
  const CUresult result = next();
  if (result != CUDA_SUCCESS) {
    return result;
  }
  // What a capture records does not run now.
  const bool is_captured =
      event.is_among(queued_work | events<EventRecord, StreamWait>) && is_capturing(event.stream);
  const std::scoped_lock lock(mutex_);
  if (const auto* const recorded = event.as<EventRecord>()) {
    events_[recorded->event] = is_captured ? Clock() : covered;
    return result;
  }
  if (!is_captured) {
    record(event);
  }
  advance(finished_, covered);
  return result;
}

StreamPosition StreamTable::position_of(CUstream stream) const {
  const StreamId id(stream);
  const std::scoped_lock lock(mutex_);
  const auto clock = streams_.find(id);
  return {id, clock != streams_.end() ? value_or_empty(clock->second, id) : 0};
}

StreamPosition StreamTable::add_own_work(CUstream stream) {
  const StreamId id(stream);
  const std::scoped_lock lock(mutex_);
  return {id, ++streams_[id][id]};
}

bool StreamTable::has_finished(const StreamPosition& position) const {
  const std::scoped_lock lock(mutex_);
  return position.operations <= value_or_empty(finished_, position.stream);
}

bool StreamTable::precedes(const StreamPosition& position, CUstream stream) const {
  if (has_finished(position)) {
    return true;
  }
  const StreamId id(stream);
  const std::scoped_lock lock(mutex_);
  const auto clock = streams_.find(id);
  return clock != streams_.end() &&
         position.operations <= value_or_empty(clock->second, position.stream);
}

bool StreamTable::is_awaited_by(const StreamPosition& position, const Event& sync) const {
  return position.operations <= value_or_empty(covered_by(sync), position.stream);
}

void StreamTable::add_wait(const StreamId& stream, const StreamId& earlier) {
  const std::scoped_lock lock(mutex_);
  advance(streams_[stream], streams_[earlier]);
}

CUstream StreamTable::side_stream() {
  const std::scoped_lock lock(mutex_);
  CUstream& stream = side_streams_[current_context()];
  if (stream == nullptr) {
    driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
  }
  return stream;
}

StreamTable::Clock StreamTable::covered_by(const Event& event) const {
  const auto* const copy = event.as<Copy>();
  const auto* const sync = event.as<Sync>();
  if (sync == nullptr && event.as<EventRecord>() == nullptr &&
      (copy == nullptr || !waits_for_stream(*copy))) {
    return {};
  }
  const std::scoped_lock lock(mutex_);
  return clock_of(sync != nullptr ? *sync : Sync{.scope = Sync::Scope::stream}, event.stream);
}

StreamTable::Clock StreamTable::clock_of(const Sync& sync, CUstream stream) const {
  if (sync.scope == Sync::Scope::event) {
    return value_or_empty(events_, sync.event);
  }
  if (sync.scope == Sync::Scope::stream) {
    return value_or_empty(streams_, StreamId(stream));
  }
  CUcontext context = sync.context != nullptr ? sync.context : current_context();
  Clock all;
  for (const auto& [id, clock] : streams_) {
    if (id.context == context) {
      advance(all, clock);
    }
  }
  return all;
}

void StreamTable::record(const Event& event) {
  const StreamId id(event.stream);
  if (event.is_among(queued_work)) {
    ++streams_[id][id];
  } else if (const auto* const destroyed = event.as<EventDestroy>()) {
    events_.erase(destroyed->event);
  } else if (const auto* const wait = event.as<StreamWait>()) {
    advance(streams_[id], value_or_empty(events_, wait->event));
  } else if (const auto* const end = event.as<ContextEnd>()) {
    advance(finished_, clock_of({.context = end->context}, nullptr));
    side_streams_.erase(end->context);
  }
}

}  // namespace cufault::shim
