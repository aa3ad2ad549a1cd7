#pragma once

#include <chrono>
#include <cstdint>
#include <deque>

#include <cufault/recovery/failure.hpp>

namespace cufault::recovery {

struct BreakerOptions {
  /// The breaker opens when more than `most_error_rate * window` of the last `window` batches fail.
  double most_error_rate = 0.001;
  std::uint64_t window = 10'000;
  /// From opening to the first probe. Each failed probe doubles it, up to `longest_cooldown`.
  Seconds cooldown{5};
  Seconds longest_cooldown{300};
};

/// A circuit breaker, which decides when to stop using the GPU. It reads no clock, and is not
/// thread-safe.
class Breaker {
 public:
  using Instant = std::chrono::time_point<std::chrono::steady_clock, Seconds>;

  /// Throws std::invalid_argument.
  explicit Breaker(const BreakerOptions& options = {});

  /// Counts a batch, unless the breaker is already open. Returns whether this batch opened it.
  bool record(bool failed, Instant now);

  /// Opens the breaker, whatever the error rate.
  void open(Instant now);

  [[nodiscard]] bool is_open() const noexcept { return is_open_; }
  [[nodiscard]] bool wants_probe(Instant now) const { return is_open_ && now >= next_probe_; }

  /// A successful probe closes the breaker and empties the window.
  void record_probe(bool healthy, Instant now);

  /// The failures in the window.
  [[nodiscard]] std::uint64_t failures() const noexcept { return failures_.size(); }

 private:
  BreakerOptions options_;
  std::uint64_t batches_ = 0;
  std::deque<std::uint64_t> failures_;  ///< The numbers of the failed batches.
  bool is_open_ = false;
  Seconds cooldown_{};
  Instant next_probe_;
};

}  // namespace cufault::recovery
