#include "timer.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "timer_kernels.hpp"

namespace cufault::detail {
namespace {

constexpr int pipeline_launches = 100;

/// Enough for three times the L2 cache, whose replacement is not strictly by age.
std::size_t flush_size() {
  const int bytes = device_attribute(cudaDevAttrL2CacheSize);
  return ((3 * static_cast<std::size_t>(bytes) / sizeof(uint4) / flush_threads) + 1) *
         flush_threads;
}

double host_seconds(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

Timer::Timer(cudaStream_t stream) : stream_(stream), flush_buffer_(flush_size()) {
  check(cudaMemsetAsync(flush_buffer_.data(), 0, flush_buffer_.bytes(), stream_),
        "cudaMemsetAsync");
  flush_cache();  // These load the kernels.
  delay(0);
  wait();
}

bool Timer::fit_delay_to(const Launch& launch) {
  constexpr int tries = 3;  // The host may stall in any one of them.
  std::optional<double> queueing;
  for (int count = 0; count < tries; ++count) {
    delay(max_delay);
    start_.record(stream_);
    const double taken = host_seconds(launch);
    if (cudaEventQuery(start_.get()) == cudaErrorNotReady) {
      queueing = std::min(queueing.value_or(taken), taken);
    }
    wait();
  }
  delay_seconds_ = std::clamp(min_delay + (3 * queueing.value_or(0)), delay_seconds_, max_delay);
  return queueing.has_value();
}

double Timer::seconds(const Launch& launch, Mode mode) {
  if (mode == Mode::pipeline || mode == Mode::host) {
    return time_back_to_back(launch, mode == Mode::pipeline ? pipeline_launches : 1);
  }
  if (mode == Mode::cold) {
    flush_cache();
  } else {
    launch();
  }
  delay(delay_seconds_);
  start_.record(stream_);
  launch();
  stop_.record(stream_);
  return stop_.seconds_since(start_);
}

double Timer::time_back_to_back(const Launch& launch, int launches) const {
  return host_seconds([&] {
           for (int count = 0; count < launches; ++count) {
             launch();
           }
           wait();
         }) /
         launches;
}

void Timer::delay(double seconds) {
  // On some GPUs the events' clock ticks only once a microsecond. If the delay always ended on a
  // tick, every sample would be rounded the same way, and the error would look like certainty.
  const std::int64_t dither = std::uniform_int_distribution(0, 4095)(random_);
  launch_delay(static_cast<std::uint64_t>(seconds * 1e9), dither, stream_);
}

void Timer::flush_cache() {
  launch_cache_flush(flush_buffer_.data(), flush_buffer_.size(), stream_);
}

void Timer::wait() const {
  check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  check(cudaGetLastError(), "a launch");
}

}  // namespace cufault::detail
