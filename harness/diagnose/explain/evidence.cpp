#include "evidence.hpp"

#include <algorithm>
#include <ranges>

namespace cufault::explain {
namespace {

constexpr std::size_t max_xids_by_host = 500;
constexpr std::size_t max_incidents = 4;
constexpr std::size_t max_names = 64;

Period period_of(const Origin& origin) {
  return {origin.line, origin.line, origin.time, origin.time, !origin.is_exact};
}

bool is_same_incident(const Period& period, const Period& report, const Origin& origin) {
  const bool has_rebooted =
      period.last.log == origin.line.log && period.last.number < origin.boot_line;
  return !has_rebooted &&
         (!origin.time || (seconds_after(period, report).value_or(0) <= incident_gap &&
                           seconds_after(report, period).value_or(0) <= incident_gap));
}

void extend(Period& period, const Origin& origin) {
  period.last = origin.line;
  period.is_open = period.is_open || !origin.is_exact;
  if (!origin.time) {
    return;
  }
  if (period.from && seconds_between(*period.from, *origin.time).value_or(0) < 0) {
    period.from = origin.time;
  }
  if (!period.until || seconds_between(*period.until, *origin.time).value_or(0) > 0) {
    period.until = origin.time;
  }
}

void add_name(std::string_view name, std::set<std::string, std::less<>>& names) {
  if (!name.empty() && names.size() < max_names && !names.contains(name)) {
    names.emplace(name);
  }
}

Occurrence& occurrence_for(const Report& report, const Origin& origin, History& history) {
  const Period period = period_of(origin);
  for (Occurrence& occurrence : history | std::views::reverse) {
    if (is_same_incident(occurrence.period, period, origin)) {
      extend(occurrence.period, origin);
      return occurrence;
    }
  }
  // Of the oldest incidents, only the count is kept.
  if (history.size() == max_incidents) {
    history[1].count += history[0].count;
    history.erase(history.begin());
  }
  const auto later = std::ranges::find_if(history, [&](const Occurrence& each) {
    return seconds_after(period, each.period).value_or(0) > 0;
  });
  return *history.insert(later, {.kind = report.kind,
                                 .value = report.value,
                                 .detail = std::string(report.detail),
                                 .period = period});
}

}  // namespace

std::optional<std::int64_t> seconds_after(const Period& earlier, const Period& later) {
  // A job may print its last timestamp days before the traceback that ends its log.
  constexpr std::int64_t max_silence = 7 * day;
  const auto seconds =
      earlier.until && later.from ? seconds_between(*earlier.until, *later.from) : std::nullopt;
  return seconds && earlier.is_open ? std::optional(*seconds - max_silence) : seconds;
}

History* history_for(const Report& report, const Origin& origin, Evidence& evidence) {
  ++evidence.reports;
  auto key = std::tuple(report.kind, report.value, report.detail, std::string_view(), 0UL);
  if (is_from_kernel(report.kind)) {
    const auto by_host = std::tuple(report.kind, report.value, report.detail, origin.host,
                                    origin.host.empty() ? origin.line.log : 0);
    if (const auto found = evidence.errors.find(by_host); found != evidence.errors.end()) {
      return &found->second;
    }
    // Beyond the limit, hosts share a finding, so that no Xid is lost.
    if (evidence.xids_by_host < max_xids_by_host) {
      ++evidence.xids_by_host;
      key = by_host;
    }
  }
  if (const auto found = evidence.errors.find(key); found != evidence.errors.end()) {
    return &found->second;
  }
  if (!report.detail.empty() && !is_from_kernel(report.kind)) {
    if (evidence.details == Evidence::max_details) {
      ++evidence.left_out;
      return nullptr;
    }
    ++evidence.details;
  }
  return &evidence.errors.emplace(key, History()).first->second;
}

Occurrence& count_report(const Report& report, const Origin& origin, History& history) {
  Occurrence& occurrence = occurrence_for(report, origin, history);
  ++occurrence.count;
  add_name(report.gpu, occurrence.gpus);
  add_name(origin.host, occurrence.hosts);
  return occurrence;
}

}  // namespace cufault::explain
