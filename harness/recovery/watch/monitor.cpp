#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/recovery/monitor.hpp>
#include <cufault/recovery/watched_stream.hpp>

#include "options.hpp"
#include "snapshot/kept_array.hpp"
#include "snapshot/snapshotter.hpp"
#include "watch/operation_ring.hpp"

namespace cufault::recovery {

/// A list of objects that their owners may destroy at any time, on any thread.
template <class T>
class WeakList {
 public:
  void add(const std::shared_ptr<T>& member) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(members_, [](const auto& each) { return each.expired(); });
    members_.push_back(member);
  }

  [[nodiscard]] std::vector<std::shared_ptr<T>> alive() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<T>> alive;
    for (const auto& each : members_) {
      if (auto member = each.lock()) {
        alive.push_back(std::move(member));
      }
    }
    return alive;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::weak_ptr<T>> members_;
};

namespace {

/// With more, a line could pass the 16 KiB at which container runtimes split it.
constexpr std::size_t max_named_in_flight = 32;

Level chosen_level(const MonitorOptions& options) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only against a thread that sets a variable.
  const char* const text = std::getenv(options.level_variable.c_str());
  if (text == nullptr || *text == '\0') {
    return options.level;
  }
  if (const auto level = from_name<Level>(text)) {
    return *level;
  }
  throw std::invalid_argument(concat(options.level_variable, " is '", one_line(text),
                                     "', and must be one of: ", join(all_names<Level>(), ", ")));
}

std::optional<int> current_device() {
  int device = 0;
  return cudaGetDevice(&device) == cudaSuccess ? std::optional(device) : std::nullopt;
}

/// The contents of all rings, merged by time.
detail::OperationRing::Contents merged(const WeakList<detail::OperationRing>& rings) {
  detail::OperationRing::Contents all;
  std::multimap<Time, Operation> by_time;  // Operations of one clock tick keep their order.
  for (const auto& ring : rings.alive()) {
    auto [operations, overwritten] = ring->contents();
    for (Operation& operation : operations) {
      const Time time = operation.time;
      by_time.emplace(time, std::move(operation));
    }
    all.overwritten_in_flight += overwritten;
  }
  for (auto& [time, operation] : by_time) {
    all.operations.push_back(std::move(operation));
  }
  return all;
}

void list_in_flight(const detail::OperationRing::Contents& recent, Failure& failure) {
  auto& named = failure.in_flight;
  std::ranges::copy_if(recent.operations, std::back_inserter(named), &Operation::in_flight);
  const std::size_t excess = named.size() - std::min(named.size(), max_named_in_flight);
  named.erase(named.begin(), named.begin() + static_cast<std::ptrdiff_t>(excess));
  failure.more_in_flight = recent.overwritten_in_flight + excess;
}

/// The shared counter is updated in batches, to avoid contention between threads.
constexpr std::uint64_t calls_per_update = 64;

/// The time to within a few milliseconds. The exact clock would be half of what a call costs.
Time last_tick() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return Time(std::chrono::seconds(now.tv_sec) + std::chrono::microseconds(now.tv_nsec / 1000));
}

}  // namespace

struct Monitor::State {
  explicit State(const SnapshotOptions& options) : snapshotter(options) {}

  WeakList<detail::OperationRing> rings;
  WeakList<detail::KeptArray> arrays;
  Snapshotter snapshotter;
};

Monitor::Monitor(Reporter& reporter, const MonitorOptions& options)
    : reporter_(&reporter), level_(chosen_level(options)), ring_size_(options.ring_size) {
  require_between("ring_size", static_cast<double>(options.ring_size), 1, 65'536);
  state_ = std::make_unique<State>(options.snapshots);
}

Monitor::~Monitor() = default;

void Monitor::check(cudaError_t code, const Named& operation) {
  reporter_->counters().calls.fetch_add(1, std::memory_order_relaxed);
  if (code != cudaSuccess) {
    throw report(code, operation, nullptr, {});
  }
}

void Monitor::rethrow(const Error& error, const Named& operation) {
  if (const auto* const reported = dynamic_cast<const OperationError*>(&error)) {
    throw OperationError(*reported);
  }
  throw report(error.code(), operation, nullptr, error.what());
}

void Monitor::sync_device(const Named& operation) {
  const std::optional<int> device = current_device();
  std::vector<std::pair<std::shared_ptr<detail::OperationRing>, std::uint64_t>> queued;
  for (const auto& ring : state_->rings.alive()) {
    reporter_->counters().calls += ring->take_uncounted();
    if (ring->device() == device) {
      queued.emplace_back(ring, ring->count());
    }
  }
  check(cudaDeviceSynchronize(), operation);
  for (const auto& [ring, count] : queued) {
    ring->mark_finished(count);
  }
}

void Monitor::track(const std::shared_ptr<detail::OperationRing>& ring) {
  state_->rings.add(ring);
  state_->snapshotter.prepare(ring->device());
}

void Monitor::track(const std::shared_ptr<detail::KeptArray>& array) { state_->arrays.add(array); }

OperationError Monitor::report(cudaError_t code, const Named& operation,
                               const detail::OperationRing* ring, std::string_view thrown) {
  const Time time = time_now();
  Failure failure{.code = code,
                  .error_class = classify_error(code),
                  .operation = std::string(operation.name),
                  .file = operation.file,
                  .line = operation.line,
                  .stream = ring == nullptr ? std::nullopt : std::optional(ring->stream()),
                  .device = ring == nullptr ? current_device() : ring->device(),
                  .thread = gettid(),
                  .time = time,
                  .detail = std::string(thrown)};
  static_cast<void>(cudaGetLastError());  // Or the next launch would be blamed for it too.

  auto recent = merged(state_->rings);
  list_in_flight(recent, failure);
  // Publish before the snapshot, so that a supervisor can switch workers without waiting.
  reporter_->publish(
      {.kind = EventKind::error, .message = to_string(failure), .time = time, .failure = failure});
  if (const auto taken =
          state_->snapshotter.take(failure, std::move(recent.operations), state_->arrays.alive())) {
    reporter_->publish(*taken);
  }
  return OperationError(std::move(failure));
}

WatchedStream::WatchedStream(Monitor& monitor, cudaStream_t stream)
    : monitor_(&monitor), stream_(stream) {
  int device = 0;
  unsigned long long id = 0;
  monitor.check(cudaGetDevice(&device), "cudaGetDevice");
  monitor.check(cudaStreamGetId(stream, &id), "cudaStreamGetId");
  ring_ = std::make_shared<detail::OperationRing>(monitor.ring_size_, id, device);
  monitor.track(ring_);
}

WatchedStream::~WatchedStream() { count_calls(); }

void WatchedStream::sync(const Named& operation) {
  wait(operation);
  ++monitor_->reporter().counters().calls;
}

KeptBuffer WatchedStream::keep(std::string name, const void* data, const std::string& type,
                               const std::vector<std::int64_t>& shape) {
  if (stream_ == cudaStreamPerThread) {
    throw std::invalid_argument("a snapshot's thread cannot wait for cudaStreamPerThread");
  }
  const auto array = std::make_shared<detail::KeptArray>(std::move(name), type, shape, data,
                                                         stream_, ring_->device());
  monitor_->track(array);
  return {array.get(), [array](void* /*unowned*/) { array->release(); }};
}

void WatchedStream::finish(const Named& operation, cudaError_t code) {
  const Level level = monitor_->level();
  if (code == cudaSuccess && level != Level::off) {
    code = cudaGetLastError();  // A failed launch may have preceded a successful call.
  }
  if (code != cudaSuccess) {
    fail(operation, code);
  }
  // Record it only after it is queued, or a sync that began earlier would seem to cover it.
  const std::uint64_t calls =
      level == Level::off ? ring_->count_call() : ring_->add(operation, last_tick());
  if (calls % calls_per_update == 0) {
    count_calls();
  }
  if (level == Level::sync && !is_capturing(stream_)) {  // A sync would break a capture.
    wait(operation);
  }
}

void WatchedStream::wait(const Named& operation) {
  const std::uint64_t queued = ring_->count();
  const cudaError_t code = cudaStreamSynchronize(stream_);
  count_calls();
  if (code != cudaSuccess) {
    throw monitor_->report(code, operation, ring_.get(), {});
  }
  ring_->mark_finished(queued);
}

void WatchedStream::count_calls() {
  monitor_->reporter().counters().calls += ring_->take_uncounted();
}

void WatchedStream::fail(const Named& operation, cudaError_t code, std::string_view thrown) {
  const OperationError error = monitor_->report(code, operation, ring_.get(), thrown);
  ring_->add(operation, last_tick());  // The operation may have queued some work.
  count_calls();
  throw OperationError(error);
}

}  // namespace cufault::recovery
