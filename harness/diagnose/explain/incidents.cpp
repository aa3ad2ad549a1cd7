#include "incidents.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>

#include <cufault/base/text.hpp>

namespace cufault::explain {
namespace {

constexpr std::int64_t max_zone_difference = 14 * hour;

/// More than the tracebacks of a few ranks.
constexpr std::uint64_t lines_of_an_incident = 200;

std::optional<std::int64_t> gap_between(const Match& earlier, const Match& later) {
  const Period& period = earlier.occurrence->period;
  // What is pasted below a fatal error's traceback need not be later than it.
  return period.from || is_survivable(earlier.finding)
             ? seconds_after(period, later.occurrence->period)
             : std::nullopt;
}

/// A container's log is often in UTC, and its host's in local time.
bool may_differ_in_zone(const Match& one, const Match& other) {
  const auto& time = one.occurrence->period.until;
  const auto& other_time = other.occurrence->period.from;
  return is_from_kernel(one.kind) != is_from_kernel(other.kind) && time && other_time &&
         time->log != other_time->log && !(time->utc_offset && other_time->utc_offset);
}

/// The hours of a gap that is, almost to the second, a difference between time zones.
std::optional<double> zone_difference(const Match& earlier, const Match& later) {
  constexpr std::int64_t tolerance = 30;
  constexpr std::int64_t india = 11 * hour / 2;
  const std::int64_t gap = gap_between(earlier, later).value_or(0);
  const std::int64_t zones =
      std::abs(gap - india) <= tolerance ? india : (gap + tolerance) / hour * hour;
  const bool fits = zones > 0 && zones <= max_zone_difference && std::abs(gap - zones) <= tolerance;
  return fits && may_differ_in_zone(earlier, later)
             ? std::optional(static_cast<double>(zones) / hour)
             : std::nullopt;
}

bool is_reboot_between(const Match& earlier, const Match& later) {
  const Period& period = earlier.occurrence->period;
  const LogLine& next = later.occurrence->period.first;
  // `journalctl -r` prints the newest line first.
  const bool is_reversed = period.from && period.from->clock != Clock::uptime &&
                           seconds_after(later.occurrence->period, period).value_or(0) > 0;
  return period.reboot_line != 0 && period.last.log == next.log &&
         period.reboot_line <= next.number && later.occurrence->period.from && !is_reversed &&
         may_share_host(earlier, later);
}

bool overlap(const std::vector<std::string>& names, const std::vector<std::string>& others) {
  return names.empty() || others.empty() ||
         std::ranges::find_first_of(names, others) != names.end();
}

std::string duration_text(std::int64_t seconds) {
  const auto count = [&](std::int64_t unit) { return static_cast<std::size_t>(seconds / unit); };
  if (seconds >= 2 * day) {
    return count_of(count(day), "day");
  }
  return seconds >= 2 * hour ? count_of(count(hour), "hour") : count_of(count(minute), "minute");
}

std::string place_of(const Match& match) {
  const Quote quote = match.finding.first.value_or(Quote{});
  return concat("the error at ", quote.log, ':', quote.line);
}

std::string why_earlier(const Match& earlier, const Match& later) {
  const Period& period = earlier.occurrence->period;
  if (const std::int64_t gap = gap_between(earlier, later).value_or(0); gap > incident_gap) {
    const bool is_doubtful = gap <= max_zone_difference && may_differ_in_zone(earlier, later);
    return concat("This was ", duration_text(gap), " before ", place_of(later),
                  ", and is not its cause",
                  is_doubtful ? ", unless the two logs are in different time zones." : ".");
  }
  if (is_reboot_between(earlier, later)) {
    return concat("The machine was restarted between this and ", place_of(later), '.');
  }
  if (period.log_goes_on > few_days) {
    return concat("Its log goes on for ", duration_text(period.log_goes_on),
                  " after this, so it is unlikely to be the cause of ", place_of(later),
                  ". To be sure, give both logs dates, as `dmesg -T` does.");
  }
  return concat("The program went on for ",
                count_of(later.occurrence->period.first.number - period.last.number, "line"),
                " after this, so it is not the cause of ", place_of(later), '.');
}

void mark_as_earlier(Match& earlier, const Match& later) {
  LogFinding& finding = earlier.finding;
  const Period& period = earlier.occurrence->period;
  finding.is_earlier = true;
  finding.notes.insert(finding.notes.begin(), why_earlier(earlier, later));
  // A GPU that failed a few hours ago may well still need its reset.
  const bool is_old = gap_between(earlier, later).value_or(period.log_goes_on) > day;
  if (is_from_kernel(earlier.kind) && (is_old || period.reboot_line != 0)) {
    finding.remedy = concat(
        "None for the later error. If nothing has been done about this one, see `cufault explain ",
        finding.sxid ? "sxid " : "xid ", earlier.occurrence->value, "`.");
  }
}

/// Whether `later` makes history of a cause and its follow-on errors. A failure on one GPU is still
/// news when another GPU has one the same day.
bool supersedes(const Match& later, const std::vector<const Match*>& group) {
  const bool is_only_a_notice = is_from_kernel(later.kind) && later.finding.must_restart == false;
  return !is_only_a_notice && std::ranges::all_of(group, [&](const Match* each) {
    const bool is_elsewhere = !may_share_host(*each, later) || !may_share_gpu(*each, later);
    return is_long_before(*each, later, is_elsewhere ? day : incident_gap);
  });
}

/// Empty if the clocks agree, or if there is nothing to doubt.
std::string doubt_about_link(const Match& cause, const Match& effect) {
  if (!is_gpu_failure(cause.finding) || is_from_kernel(effect.kind) || !cause.finding.first ||
      !effect.finding.first) {
    return "";
  }
  for (const auto& hours : {zone_difference(cause, effect), zone_difference(effect, cause)}) {
    if (hours) {
      return concat("The times of this and of ", place_of(effect), " differ by exactly ", *hours,
                    " h, which is taken for a difference between time zones.");
    }
  }
  return gap_between(cause, effect)
             ? ""
             : concat("The logs have no times to compare. Check that this happened together with ",
                      place_of(effect), '.');
}

}  // namespace

bool is_long_before(const Match& earlier, const Match& later, std::int64_t seconds) {
  if (is_reboot_between(earlier, later)) {
    return true;
  }
  if (const auto gap = gap_between(earlier, later)) {
    return *gap > seconds && !zone_difference(earlier, later);
  }
  const Period& period = earlier.occurrence->period;
  const Period& next = later.occurrence->period;
  if (is_survivable(earlier.finding) && period.last.log == next.first.log &&
      next.first.number > period.last.number + lines_of_an_incident) {
    return true;
  }
  return period.log_goes_on > std::max(seconds, few_days) && next.log_goes_on <= few_days;
}

bool are_simultaneous(const Match& one, const Match& other) {
  return !is_long_before(one, other) && !is_long_before(other, one);
}

bool may_share_host(const Match& one, const Match& other) {
  const std::vector<std::string>& hosts = one.finding.hosts;
  const std::vector<std::string>& others = other.finding.hosts;
  // Two kernel logs that name no host come from two machines.
  if (is_from_kernel(one.kind) && is_from_kernel(other.kind) && hosts.empty() && others.empty()) {
    return !one.finding.first || !other.finding.first ||
           one.occurrence->period.first.log == other.occurrence->period.first.log;
  }
  return overlap(hosts, others);
}

bool may_share_gpu(const Match& one, const Match& other) {
  return overlap(one.finding.gpus, other.finding.gpus);
}

void mark_incidents(std::vector<Match>& matches, const std::vector<std::size_t>& roots) {
  std::vector<std::vector<const Match*>> groups(matches.size());
  for (std::size_t i = 0; i < matches.size(); ++i) {
    groups[roots[i]].push_back(&matches[i]);
  }
  for (std::size_t root = 0; root < matches.size(); ++root) {
    const Match* latest = nullptr;
    for (const Match& other : matches) {
      if (!groups[root].empty() && supersedes(other, groups[root]) &&
          (latest == nullptr || is_long_before(*latest, other))) {
        latest = &other;
      }
    }
    if (latest != nullptr) {
      mark_as_earlier(matches[root], *latest);
    }
    for (const Match* const effect : groups[root]) {
      if (const std::string doubt = doubt_about_link(matches[root], *effect); !doubt.empty()) {
        matches[root].finding.notes.push_back(doubt);
        break;
      }
    }
  }
}

}  // namespace cufault::explain
