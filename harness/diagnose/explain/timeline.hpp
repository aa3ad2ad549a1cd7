#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "evidence.hpp"
#include "line_prefix.hpp"

namespace cufault::explain {

/// Follows the line number, the time and the reboots of one log. A line without a timestamp, as in
/// a traceback, was printed between the timestamps before and after it.
class Timeline {
 public:
  explicit Timeline(std::size_t log) : line_{log, 0} {}

  /// Moves on by the first `count` bytes of `text`, which starts where the last call stopped. The
  /// log must start with a line end.
  void advance(std::string_view text, std::size_t count);

  /// Of the current line. Its host is valid until the next advance().
  [[nodiscard]] Origin origin() const;

  /// Notes that the current line's host has just started.
  void add_boot();

  /// Keeps the periods of this error up to date with what the log shows later.
  void watch(History& history, const Origin& origin);

  /// To be called at the end of the log.
  void finish();

 private:
  [[nodiscard]] std::optional<Timestamp> time_of(std::string_view line) const;
  [[nodiscard]] std::uint64_t boot_line_of(std::string_view host) const;

  /// Returns where the current line starts in `text`, or 0 if it started earlier.
  std::size_t pass_line_ends(std::string_view text, std::size_t count);

  void read_first_time(std::string_view lines);
  void read_last_time(std::string_view lines);
  void take_time(const Timestamp& time);

  LogLine line_;
  std::string host_;
  bool is_exact_ = false;
  std::optional<Timestamp> last_time_;
  std::optional<Timestamp> last_system_time_;
  std::map<std::string, std::uint64_t, std::less<>> boot_lines_;  ///< By host.
  std::set<History*> watched_;
  std::set<History*> awaiting_time_;
};

}  // namespace cufault::explain
