#include <chrono>
#include <cstdint>
#include <ctime>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/recovery/monitor.hpp>
#include <cufault/recovery/watched_stream.hpp>

#include "snapshot/kept_array.hpp"
#include "watch/operation_ring.hpp"

namespace cufault::recovery {
namespace {

/// The shared counter is updated in batches, to avoid contention between threads.
constexpr std::uint64_t calls_per_update = 64;

/// The time to within a few milliseconds. The exact clock would be half of what a call costs.
Time last_tick() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return Time(std::chrono::seconds(now.tv_sec) + std::chrono::microseconds(now.tv_nsec / 1000));
}

}  // namespace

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
