#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/recovery/breaker.hpp>

// All that the ladder knows of processes and of time.

namespace cufault::recovery {

using Instant = Breaker::Instant;

struct Request {
  std::optional<std::uint64_t> batch{};  ///< Its number. Without one, this is the probe.
  std::string_view bytes{};
  Seconds wait_for_worker{};
};

/// One try by one worker.
struct Attempt {
  enum class Status { answered, failed, no_worker };

  Status status = Status::answered;
  std::string text{};                           ///< The result, or why there is none.
  ErrorClass error_class = ErrorClass::sticky;  ///< Of a failure. A lost worker's is `sticky`.
  Instant failed_at{};
  bool waited_for_worker = false;
};

class Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers(Workers&&) = delete;
  Workers& operator=(const Workers&) = delete;
  Workers& operator=(Workers&&) = delete;
  virtual ~Workers() = default;

  /// The next goes to the same worker, unless this one's error needs a new process.
  virtual Attempt attempt(const Request& request) = 0;

  /// The next attempt goes to a fresh worker.
  virtual void replace() = 0;

  /// Lets the workers end that are no longer used. Tearing down a context holds up other processes'
  /// calls into the driver, so that waits until a standby has answered.
  virtual void dismiss_spent() = 0;

  /// Dismisses them now, and waits until they have ended and so given back their memory.
  virtual void outwait_spent(Seconds patience) = 0;

  [[nodiscard]] virtual Instant now() const = 0;
  virtual void pause(Seconds duration) = 0;
};

}  // namespace cufault::recovery
