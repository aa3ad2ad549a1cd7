#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/base/names.hpp>

namespace cufault::recovery {

/// The tiers of recovery, cheapest first.
enum class Tier {
  retry,    ///< The same worker tried again.
  standby,  ///< A worker that was ready took over.
  restart,  ///< The batch waited for a worker to start.
  cpu,
};

constexpr auto names_of(Tier /*tag*/) {
  return std::to_array<std::string_view>({"retry", "standby", "restart", "cpu"});
}

enum class Outcome {
  gpu,
  cpu,
  set_aside,    ///< The batch is at fault. Sending it again will not help.
  unavailable,  ///< The GPU is unavailable, and there is no CPU handler.
};

constexpr auto names_of(Outcome /*tag*/) {
  return std::to_array<std::string_view>({"gpu", "cpu", "set_aside", "unavailable"});
}

/// The result of a batch, or the reason why there is none.
struct Answer {
  std::uint64_t batch = 0;  ///< The batch's number in events, from 1.
  Outcome outcome = Outcome::unavailable;
  std::string result{};
  std::string reason{};                ///< Why there is no result.
  std::optional<Tier> recovered_by{};  ///< The highest tier used, if the batch met a failure.

  [[nodiscard]] bool has_result() const noexcept {
    return outcome == Outcome::gpu || outcome == Outcome::cpu;
  }
};

}  // namespace cufault::recovery
