#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/base/names.hpp>
#include <cufault/recovery/answer.hpp>
#include <cufault/recovery/failure.hpp>

namespace cufault::recovery {

enum class EventKind {
  error,            ///< Has `failure`.
  snapshot,         ///< Has `path` and `duration`.
  snapshot_failed,  ///< Has `path` too, if a part was written.
  core_dump,        ///< Has `path`.
  recovered,        ///< Has `tier`, and the `duration` from the first failure to the answer.
  set_aside,
  unavailable,
  worker_ready,  ///< Has the `duration` of its start.
  worker_not_started,
  worker_lost,   ///< A worker crashed, was killed, or exceeded the batch timeout.
  worker_stuck,  ///< A worker survived SIGKILL, and is not replaced until it exits.
  breaker_opened,
  probe_failed,
  breaker_closed,
};

constexpr auto names_of(EventKind /*tag*/) {
  return std::to_array<std::string_view>({"error", "snapshot", "snapshot_failed", "core_dump",
                                          "recovered", "set_aside", "unavailable", "worker_ready",
                                          "worker_not_started", "worker_lost", "worker_stuck",
                                          "breaker_opened", "probe_failed", "breaker_closed"});
}

struct Event {
  EventKind kind = EventKind::error;
  std::string message{};
  Time time = time_now();
  int process = getpid();  ///< The worker's pid, if the event concerns a worker.
  std::optional<Failure> failure{};
  std::optional<std::uint64_t> batch{};
  std::optional<Tier> tier{};
  std::optional<Seconds> duration{};
  std::string path{};

  bool operator==(const Event&) const = default;
};

/// One line, without its newline. docs/schemas/cufault-event.schema.json describes it.
std::string to_json(const Event& event);

}  // namespace cufault::recovery
