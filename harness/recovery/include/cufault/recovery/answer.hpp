#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <cufault/base/names.hpp>

namespace cufault::recovery {

/// The rungs of the ladder, lowest first.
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
  unavailable,  ///< The GPU is, and there is no CPU to fall back to.
};

constexpr auto names_of(Outcome /*tag*/) {
  return std::to_array<std::string_view>({"gpu", "cpu", "set_aside", "unavailable"});
}

/// What became of a batch.
struct Answer {
  std::uint64_t batch = 0;  ///< Its number in events, from 1.
  Outcome outcome = Outcome::unavailable;
  std::string result{};
  std::string reason{};                ///< Why there is no result.
  std::optional<Tier> recovered_by{};  ///< The highest rung, if it met a failure on its way.

  [[nodiscard]] bool has_result() const noexcept {
    return outcome == Outcome::gpu || outcome == Outcome::cpu;
  }
};

}  // namespace cufault::recovery
