#include "timeline.hpp"

#include <algorithm>

#include "log_text.hpp"

namespace cufault::explain {
namespace {

/// So that a log without timestamps is not parsed whole. A timestamp that is further away bounds
/// the time of a report as truly, only less closely.
constexpr int max_lines_searched = 400;

constexpr std::size_t max_booted_hosts = 10'000;

std::string_view line_at_start(std::string_view text) {
  text = text.substr(0, context_size / 2);
  return text.substr(0, text.find('\n'));
}

}  // namespace

void Timeline::advance(std::string_view text, std::size_t count) {
  const std::size_t start = pass_line_ends(text, count);
  // A progress bar, or an old Mac, starts a line with a carriage return alone.
  if (const std::string_view rest = text.substr(start, count - start); contains(rest, "\r")) {
    const std::string_view line = line_at_start(text.substr(start + rest.rfind('\r') + 1));
    if (const auto time = time_of(line)) {
      take_time(*time);
      is_exact_ = true;
      host_ = host_of(line);
    }
  }
}

std::size_t Timeline::pass_line_ends(std::string_view text, std::size_t count) {
  const std::string_view passed = text.substr(0, count);
  const std::size_t first_end = passed.find('\n');
  if (first_end == std::string_view::npos) {
    return 0;
  }
  // Where reports are many, they are on successive lines.
  const bool is_next_line = passed.find('\n', first_end + 1) == std::string_view::npos;
  const std::size_t last_end = is_next_line ? first_end : passed.rfind('\n');
  const std::string_view whole_lines = passed.substr(first_end + 1, last_end - first_end);
  line_.number += 1 + static_cast<std::uint64_t>(std::ranges::count(whole_lines, '\n'));
  if (!awaiting_time_.empty()) {
    read_first_time(whole_lines);
  }
  const std::string_view line = line_at_start(text.substr(last_end + 1));
  const auto time = time_of(line);
  if (time) {
    take_time(*time);
  } else {
    read_last_time(whole_lines);
  }
  is_exact_ = time.has_value() || (last_time_ && last_time_->is_system && has_relative_time(line));
  host_ = host_of(line);
  return last_end + 1;
}

Origin Timeline::origin() const {
  // Users paste the kernel's log before or after a program's, in either order.
  const bool has_time = is_exact_ || (last_time_ && !last_time_->is_system);
  return {line_, host_, has_time ? last_time_ : std::nullopt, is_exact_, boot_line_of(host_)};
}

void Timeline::add_boot() {
  if (boot_lines_.size() < max_booted_hosts || boot_lines_.contains(host_)) {
    boot_lines_[host_] = line_.number;
  }
}

void Timeline::watch(History& history, const Origin& origin) {
  watched_.insert(&history);
  if (!origin.is_exact) {
    awaiting_time_.insert(&history);
  }
}

void Timeline::finish() {
  for (History* const history : watched_) {
    for (Occurrence& occurrence : *history) {
      Period& period = occurrence.period;
      if (period.last.log != line_.log) {
        continue;
      }
      const std::uint64_t boot =
          boot_line_of(occurrence.hosts.empty() ? std::string() : *occurrence.hosts.begin());
      period.reboot_line = boot > period.last.number ? boot : 0;
      const auto& end = period.until && period.until->is_system ? last_system_time_ : last_time_;
      period.log_goes_on =
          period.until && end ? seconds_between(*period.until, *end).value_or(0) : 0;
    }
  }
}

std::optional<Timestamp> Timeline::time_of(std::string_view line) const {
  auto time = timestamp_of(line);
  if (time) {
    time->log = line_.log;
  }
  return time;
}

std::uint64_t Timeline::boot_line_of(std::string_view host) const {
  // journalctl marks a boot with a line that names no host.
  std::uint64_t line = 0;
  for (const std::string_view name : {host, std::string_view()}) {
    const auto found = boot_lines_.find(name);
    line = std::max(line, found == boot_lines_.end() ? 0 : found->second);
  }
  return line;
}

void Timeline::read_first_time(std::string_view lines) {
  for (int count = 0; count < max_lines_searched && !lines.empty(); ++count) {
    if (const auto time = time_of(line_at_start(lines))) {
      take_time(*time);
      return;
    }
    lines.remove_prefix(lines.find('\n') + 1);
  }
}

void Timeline::read_last_time(std::string_view lines) {
  for (int count = 0; count < max_lines_searched && !lines.empty(); ++count) {
    lines.remove_suffix(1);
    const std::size_t start = lines.rfind('\n') + 1;
    if (const auto time = time_of(line_at_start(lines.substr(start)))) {
      take_time(*time);
      return;
    }
    lines = lines.substr(0, start);
  }
}

void Timeline::take_time(const Timestamp& time) {
  last_time_ = time;
  if (time.is_system) {
    last_system_time_ = time;
    return;
  }
  for (History* const history : awaiting_time_) {
    for (Occurrence& occurrence : *history) {
      Period& period = occurrence.period;
      if (period.is_open && period.last.log == line_.log &&
          (!period.until || seconds_between(*period.until, time).value_or(0) >= 0)) {
        period.until = time;
        period.is_open = false;
      }
    }
  }
  awaiting_time_.clear();
}

}  // namespace cufault::explain
