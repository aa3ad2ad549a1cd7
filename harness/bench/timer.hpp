#pragma once

#include <functional>
#include <random>

#include <cufault/core.hpp>
#include <cufault/model/benchmark.hpp>

namespace cufault::detail {

using Launch = std::function<void()>;

/// Times launches on one stream. A delay kernel blocks the stream while the host queues the work,
/// so that the GPU's clock sees none of the host's time. That kernel ends by its own clock.
class Timer {
 public:
  explicit Timer(cudaStream_t stream);

  /// Lengthens the delay to cover `launch`. Returns false if `launch` waits for the GPU, which no
  /// delay can cover.
  bool fit_delay_to(const Launch& launch);

  [[nodiscard]] double seconds(const Launch& launch, Mode mode);

 private:
  static constexpr double min_delay = 30e-6;
  static constexpr double max_delay = 10e-3;

  void delay(double seconds);
  void flush_cache();
  [[nodiscard]] double time_back_to_back(const Launch& launch, int launches) const;
  void wait() const;

  cudaStream_t stream_;
  Event start_;
  Event stop_;
  Buffer<uint4> flush_buffer_;
  double delay_seconds_ = min_delay;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace cufault::detail
