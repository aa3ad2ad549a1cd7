#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

// The time and the host that a logger puts before a line.

namespace cufault::explain {

inline constexpr std::int64_t minute = 60;
inline constexpr std::int64_t hour = 60 * minute;
inline constexpr std::int64_t day = 24 * hour;

enum class Clock { date, date_without_year, time_of_day, uptime };

struct Timestamp {
  Clock clock = Clock::date;
  std::int64_t seconds = 0;          ///< Since the clock's start, in the log's own time zone.
  std::int64_t seconds_in_year = 0;  ///< For a date.
  std::optional<std::int64_t> utc_offset{};
  bool is_system = false;  ///< From dmesg or syslog, and so says nothing of other lines.
  std::size_t log = 0;     ///< Clocks without a date can be compared only within a log.
};

/// Nothing if the two clocks cannot be compared.
std::optional<std::int64_t> seconds_between(const Timestamp& from, const Timestamp& to);

std::optional<Timestamp> timestamp_of(std::string_view line);

/// `dmesg -H` gives the time once a minute, and then differences such as "[ +0.000012]".
bool has_relative_time(std::string_view line);

/// The name without its domain, or empty.
std::string_view host_of(std::string_view line);

}  // namespace cufault::explain
