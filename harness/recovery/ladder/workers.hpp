#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/recovery/breaker.hpp>

// The ladder's only access to processes and time, so that tests can fake both.

namespace cufault::recovery {

using Instant = Breaker::Instant;

struct Request {
  std::optional<std::uint64_t> batch{};  ///< The batch's number. Empty for a probe.
  std::string_view bytes{};
  Seconds wait_for_worker{};
};

/// One try by one worker.
struct Attempt {
  enum class Status { answered, failed, no_worker };

  Status status = Status::answered;
  std::string text{};                           ///< The result, or why there is none.
  ErrorClass error_class = ErrorClass::sticky;  ///< If it failed. A lost worker is `sticky`.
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

  /// The next attempt goes to the same worker, unless this attempt's error needs a new process.
  virtual Attempt attempt(const Request& request) = 0;

  /// The next attempt goes to a fresh worker.
  virtual void replace() = 0;

  /// Lets the retired workers exit. Tearing down a context blocks other processes' driver calls, so
  /// this is called only after a standby has answered.
  virtual void dismiss_retired() = 0;

  /// Dismisses the retired workers, and waits until they have exited and freed their memory.
  virtual void wait_for_retired(Seconds timeout) = 0;

  [[nodiscard]] virtual Instant now() const = 0;
  virtual void pause(Seconds duration) = 0;
};

}  // namespace cufault::recovery
