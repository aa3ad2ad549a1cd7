#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/recovery/monitor.hpp>

#include "options.hpp"
#include "snapshot/kept_array.hpp"
#include "snapshot/snapshotter.hpp"
#include "watch/operation_ring.hpp"
#include "watch/weak_list.hpp"

namespace cufault::recovery {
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
                  .thread = static_cast<int>(syscall(SYS_gettid)),  // glibc 2.28 has no gettid().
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

}  // namespace cufault::recovery
