#include "line_prefix.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include <cufault/base/number.hpp>

#include "log_text.hpp"

// This runs for each of millions of reports, where strptime() or a regular expression would cost
// several times as much as the search itself.

namespace cufault::explain {
namespace {

constexpr std::size_t max_prefix_length = 112;

struct DateFormat {
  /// What precedes the hour. Y, M and D are digits, "bbb" is a month's name, L is glog's letter for
  /// a level, and '?' is any character.
  std::string_view layout;
  bool is_system = false;
};

/// The first that fits applies.
constexpr auto date_formats = std::to_array<DateFormat>({
    {"YYYY-MM-DD?"},    // ISO 8601, Python, Docker.
    {"YYYY/MM/DD "},    // Go.
    {"MM/DD/YYYY-"},    // TensorRT.
    {"bbb DD YYYY "},   // The fabric manager.
    {"bbb DD ", true},  // syslog, journalctl, dmesg -T.
    {"bbb  D ", true},  //
    {"bbb D ", true},   //
    {"[bbbDD ", true},  // dmesg -H.
    {"[bbb D ", true},  //
    {"LYYYYMMDD "},     // glog.
    {"LMMDD "},         //
    {"[LMDD "},         // PyTorch.
    {" MM-DD "},        // vLLM.
});

struct Date {
  int year = 0;
  int month = 0;
  int day = 0;
};

int month_named(std::string_view name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"});
  const auto* const found = std::ranges::find(names, name);
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

bool read_character(char wanted, char given, Date& date) {
  const auto add_digit = [&](int& number) {
    number = (number * 10) + (given - '0');
    return is_digit(given);
  };
  switch (wanted) {
    case 'Y': return add_digit(date.year);
    case 'M': return add_digit(date.month);
    case 'D': return add_digit(date.day);
    case 'L': return given == 'I' || given == 'W' || given == 'E' || given == 'F';
    case 'b': return is_letter(given);
    default: return wanted == '?' || wanted == given;
  }
}

std::optional<Date> date_at_end(std::string_view text, std::string_view layout) {
  text = tail(text, layout.size());
  Date date;
  if (!std::ranges::equal(layout, text, [&](char wanted, char given) {
        return read_character(wanted, given, date);
      })) {
    return std::nullopt;
  }
  if (const std::size_t name = layout.find('b'); name != std::string_view::npos) {
    date.month = month_named(text.substr(name, 3));
  }
  const bool is_valid = date.month >= 1 && date.month <= 12 && date.day >= 1 && date.day <= 31;
  return is_valid ? std::optional(date) : std::nullopt;
}

std::int64_t seconds_at(int year, const Date& date) {
  const std::chrono::sys_days days(std::chrono::year(year) / date.month / date.day);
  return days.time_since_epoch().count() * day;
}

/// Consumes two digits, and the separator before them unless that is 0.
std::optional<int> take_pair(std::string_view& text, char separator = 0) {
  const std::size_t at = separator == 0 ? 0 : 1;
  if (text.size() < at + 2 || (at == 1 && text[0] != separator) || !is_digit(text[at]) ||
      !is_digit(text[at + 1])) {
    return std::nullopt;
  }
  const int number = ((text[at] - '0') * 10) + (text[at + 1] - '0');
  text.remove_prefix(at + 2);
  return number;
}

/// From "Z", "+02:00" or "-0800".
std::optional<std::int64_t> utc_offset_at(std::string_view text) {
  if (text.starts_with('Z') || text.starts_with(" UTC")) {
    return 0;
  }
  const bool is_west = text.starts_with('-');
  const auto hours = take_pair(text, is_west ? '-' : '+');
  const auto minutes = take_pair(text, text.starts_with(':') ? ':' : '\0');
  if (!hours || !minutes) {
    return std::nullopt;
  }
  return ((*hours * hour) + (*minutes * minute)) * (is_west ? -1 : 1);
}

/// A date in a sentence, as in "built on ...", is not the time of the line.
bool follows_prose(std::string_view before) {
  constexpr auto weekdays =
      std::to_array<std::string_view>({"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"});
  before = trimmed(before);
  if (before.empty() || !is_lower(before.back())) {
    return false;
  }
  const std::string_view rest = trimmed(before.substr(0, before.size() - tail(before, 3).size()));
  return std::ranges::count(weekdays, tail(before, 3)) == 0 ||
         (!rest.empty() && is_lower(rest.back()));
}

/// `after` starts with what may be the hour.
std::optional<Timestamp> wall_clock_at(std::string_view before, std::string_view after) {
  const auto hours = take_pair(after);
  const auto minutes = take_pair(after, ':');
  const auto seconds = take_pair(after, ':');
  if (!hours || !minutes || *hours > 23 || !leading(after, is_digit).empty()) {
    return std::nullopt;
  }
  const std::int64_t time = (*hours * hour) + (*minutes * minute) + seconds.value_or(0);
  if (before.empty() || before == "[") {
    return seconds ? std::optional(Timestamp{Clock::time_of_day, time}) : std::nullopt;
  }
  constexpr std::size_t microsecond_digits = 6;
  const bool has_fraction = after.starts_with('.') || after.starts_with(',');
  const std::size_t decimals = has_fraction ? leading(after.substr(1), is_digit).size() : 0;
  const bool is_dmesg_iso = after.starts_with(',') && decimals == microsecond_digits;
  after.remove_prefix(has_fraction ? decimals + 1 : 0);
  for (const auto& [layout, is_system] : date_formats) {
    const auto date = date_at_end(before, layout);
    if (!date) {
      continue;
    }
    if (follows_prose(before.substr(0, before.size() - layout.size()))) {
      break;
    }
    // `dmesg -T` has the year after the time.
    const bool has_late_year = after.size() > 5 && after[0] == ' ' && after[5] == ']';
    const int year = has_late_year ? parse_number(after.substr(1, 4)).value_or(0) : date->year;
    constexpr int first_year = 1970;
    const std::int64_t in_year = seconds_at(first_year, *date) + time;
    const auto utc_offset = utc_offset_at(after);
    return Timestamp{year == 0 ? Clock::date_without_year : Clock::date,
                     year == 0 ? in_year : seconds_at(year, *date) + time, in_year, utc_offset,
                     is_system || is_dmesg_iso || (utc_offset && contains(after, " kernel: "))};
  }
  return std::nullopt;
}

/// `text` follows a bracket, as in "[  91.500000] ". A program's "[0.5]" is no time.
std::optional<Timestamp> uptime_at(std::string_view text) {
  constexpr std::size_t max_digits = 10;
  constexpr std::size_t microsecond_digits = 6;
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const std::string_view whole = leading(text.substr(0, max_digits), is_digit);
  text.remove_prefix(whole.size());
  if (whole.empty() || !text.starts_with('.')) {
    return std::nullopt;
  }
  const std::size_t decimals = leading(text.substr(1), is_digit).size();
  text.remove_prefix(decimals + 1);
  if (!text.starts_with(decimals == microsecond_digits ? "] " : "] NVRM")) {
    return std::nullopt;
  }
  return Timestamp{.clock = Clock::uptime,
                   .seconds = parse_number<std::int64_t>(whole).value_or(0),
                   .is_system = true};
}

/// A member of a line of `journalctl -o json`.
std::string_view journal_field(std::string_view line, std::string_view quoted_name) {
  const std::size_t name = line.starts_with('{') ? line.find(quoted_name) : std::string_view::npos;
  if (name == std::string_view::npos) {
    return "";
  }
  line.remove_prefix(name + quoted_name.size());
  line.remove_prefix(std::min(line.find_first_not_of(" :\""), line.size()));
  return line.substr(0, line.find('"'));
}

std::optional<Timestamp> journal_time(std::string_view line) {
  constexpr std::size_t digits_of_seconds = 10;
  const auto seconds = parse_number<std::uint32_t>(
      journal_field(line, "\"__REALTIME_TIMESTAMP\"").substr(0, digits_of_seconds));
  if (!seconds) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(*seconds / day))};
  const std::int64_t new_year = seconds_at(static_cast<int>(date.year()), {0, 1, 1});
  const bool is_after_leap_day = date.year().is_leap() && date.month() > std::chrono::February;
  return Timestamp{Clock::date, *seconds, *seconds - new_year - (is_after_leap_day ? day : 0), 0,
                   true};
}

bool is_host_character(char c) { return is_word_character(c) || c == '-' || c == '.'; }

/// Empty if the word is something else that loggers print in that place.
std::string_view as_host(std::string_view word) {
  constexpr std::size_t max_length = 63;
  constexpr auto other_words = std::to_array<std::string_view>(
      {"CRITICAL", "DEBUG", "ERROR", "Error", "FATAL", "INFO", "UTC", "WARN", "WARNING", "dmesg",
       "error", "info", "kern", "kernel", "localhost", "stderr", "stdout", "warn", "warning"});
  if (word.empty() || leading(word, is_host_character) != word) {
    return "";
  }
  if (std::ranges::count(word, '.') == 3 && is_digit(word.back())) {
    return word.substr(0, max_length);  // An address.
  }
  word = word.substr(0, std::min(word.find('.'), max_length));
  return std::ranges::any_of(word, is_letter) && std::ranges::count(other_words, word) == 0 ? word
                                                                                            : "";
}

/// syslog has the host between the time and "kernel:" or "program[123]:".
std::string_view host_in_syslog(std::string_view prefix) {
  const std::string_view head = prefix.substr(0, prefix.find(": "));
  const std::size_t blank = head.rfind(' ');
  if (head.size() == prefix.size() || blank == std::string_view::npos) {
    return "";
  }
  const std::string_view tag = head.substr(blank + 1);
  const bool is_program =
      tag.size() > 3 && tag.ends_with(']') && is_digit(tag[tag.size() - 2]) && tag.front() != '[';
  const std::size_t start = head.substr(0, blank).rfind(' ');
  return start != std::string_view::npos && (tag == "kernel" || is_program)
             ? as_host(head.substr(start + 1, blank - start - 1))
             : "";
}

/// pdsh and clush put "host: " before each line, and so do many exceptions with their own name.
std::string_view host_of_parallel_shell(std::string_view prefix) {
  const std::string_view word = leading(prefix, is_host_character);
  prefix.remove_prefix(word.size());
  if (!prefix.starts_with(": ") || word.ends_with("Error")) {
    return "";
  }
  prefix.remove_prefix(2);
  if (prefix.starts_with("NVRM: ")) {
    return as_host(word);
  }
  const auto time = timestamp_of(prefix);
  return time && time->is_system ? as_host(word) : "";
}

}  // namespace

std::optional<std::int64_t> seconds_between(const Timestamp& from, const Timestamp& to) {
  const Clock vaguer = std::max(from.clock, to.clock);
  const std::int64_t zones =
      from.utc_offset && to.utc_offset ? *to.utc_offset - *from.utc_offset : 0;
  const std::int64_t difference = to.seconds - from.seconds - zones;
  if (vaguer == Clock::date) {
    return difference;
  }
  if (vaguer == Clock::date_without_year) {
    // More than nine months apart is taken to be across New Year.
    constexpr std::int64_t year = 365 * day;
    const std::int64_t apart = to.seconds_in_year - from.seconds_in_year - zones;
    return apart - (apart / (year * 3 / 4) * year);
  }
  if (from.log != to.log || (vaguer == Clock::uptime && from.clock != to.clock)) {
    return std::nullopt;
  }
  const std::int64_t in_day = difference % day;
  return vaguer == Clock::uptime ? difference : in_day - (in_day / (day / 2) * day);
}

std::optional<Timestamp> timestamp_of(std::string_view line) {
  // A line of JSON may have its time in any member.
  const bool is_json = line.starts_with('{');
  if (const auto time = is_json ? journal_time(line) : std::nullopt) {
    return time;
  }
  const std::string_view prefix = is_json ? line : line.substr(0, max_prefix_length);
  const std::size_t bracket = prefix.find('[');
  const auto uptime =
      bracket == std::string_view::npos ? std::nullopt : uptime_at(prefix.substr(bracket + 1));
  const std::string_view searched = uptime ? prefix.substr(0, bracket) : prefix;
  for (std::size_t colon = 1; (colon = searched.find(':', colon + 1)) != std::string_view::npos;) {
    if (!is_digit(searched[colon - 1]) || !is_digit(searched[colon - 2])) {
      continue;
    }
    if (const auto time = wall_clock_at(prefix.substr(0, colon - 2),
                                        prefix.substr(colon - 2, max_prefix_length))) {
      return time;
    }
  }
  return uptime;
}

bool has_relative_time(std::string_view line) {
  return line.starts_with('[') && trimmed(line.substr(1, 8)).starts_with('+');
}

std::string_view host_of(std::string_view line) {
  if (line.starts_with('{')) {
    return as_host(journal_field(line, "\"_HOSTNAME\""));
  }
  const std::string_view prefix = line.substr(0, max_prefix_length + max_prefix_length);
  const std::string_view host = host_of_parallel_shell(prefix);
  return host.empty() ? host_in_syslog(prefix) : host;
}

}  // namespace cufault::explain
