#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <cufault/fence/messages.hpp>
#include <cufault/shim/request.hpp>

namespace cufault::shim {

/// Counts this process's allocations into the run's counters. No reason means guard pages. Not
/// thread-safe.
class Coverage {
 public:
  explicit Coverage(FenceCounters& counters) : counters_(&counters) {}

  void add(std::optional<Unfenced> reason, std::uint64_t bytes);
  void remove(std::optional<Unfenced> reason, std::uint64_t bytes);

  /// The most that has been live at once with guard pages.
  [[nodiscard]] std::uint64_t fenced_peak() const { return usage_.back().peak; }

 private:
  struct Usage {
    std::uint64_t live = 0;
    std::uint64_t peak = 0;
  };

  Usage& usage_of(std::optional<Unfenced> reason) {
    return reason ? usage_.at(static_cast<std::size_t>(*reason)) : usage_.back();
  }

  FenceCounters* counters_;
  std::array<Usage, names_of(Unfenced{}).size() + 1> usage_{};
};

/// The part of a `check` request's answer that is about coverage.
void describe_coverage(FenceCounters& counters, const FenceSettings& settings, Answer& answer);

}  // namespace cufault::shim
