#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <cufault/diagnose/explain.hpp>

#include "collectives.hpp"
#include "line_prefix.hpp"
#include "mentions.hpp"

namespace cufault::explain {

enum class ReportKind { code, symptom, assertion, sanitizer_report, fence_report, xid, sxid };

constexpr bool is_from_kernel(ReportKind kind) {
  return kind == ReportKind::xid || kind == ReportKind::sxid;
}

/// The `detail` of an Xid or an SXid whose line says how serious it is.
inline constexpr std::string_view fatal = "Fatal";
inline constexpr std::string_view nonfatal = "Nonfatal";

/// Reports that are further apart belong to different incidents.
inline constexpr std::int64_t incident_gap = 10 * minute;

/// One report in a log. Reports with the same kind, value and detail are counted together.
struct Report {
  ReportKind kind;
  int value = 0;              ///< The code, the Xid, or an index of the phrase's table.
  std::string_view detail{};  ///< An assert's condition, or the location in a tool's report.
  bool by_number_alone = false;
  std::string_view gpu{};
  bool is_torn = false;  ///< Whether other output or a line end is mixed into its text.
};

struct LogLine {
  std::size_t log = 0;
  std::uint64_t number = 0;
};

/// Where and when a report was printed.
struct Origin {
  LogLine line{};
  std::string_view host{};
  std::optional<Timestamp> time{};
  bool is_exact = false;        ///< If not, `time` is that of an earlier line.
  std::uint64_t boot_line = 0;  ///< Where the log last shows this host starting.
};

/// When the reports of an error were printed.
struct Period {
  LogLine first{};
  LogLine last{};
  std::optional<Timestamp> from{};
  std::optional<Timestamp> until{};
  bool is_open = false;           ///< Whether the last report may be later than `until`.
  std::uint64_t reboot_line = 0;  ///< Where the log shows a reboot after the last report, or 0.
  std::int64_t log_goes_on = 0;   ///< The seconds from `until` to the log's last timestamp.
};

/// The least time from the end of one period to the start of the other, if their clocks compare.
std::optional<std::int64_t> seconds_after(const Period& earlier, const Period& later);

/// The reports of one error in one incident, with the text around the first whole report.
struct Occurrence {
  ReportKind kind = ReportKind::code;
  int value = 0;
  std::string detail{};
  std::uint64_t order = 0;  ///< How many reports came before the first.
  std::uint64_t count = 0;
  Period period{};
  std::optional<Quote> first{};
  std::string before{};
  std::string from_phrase{};
  std::size_t phrase_size = 0;          ///< How much of `from_phrase` is the phrase.
  std::optional<int> printed_number{};  ///< What the log gave as the code's number.
  bool by_number_alone = false;
  bool is_torn = false;
  std::set<std::string, std::less<>> gpus{};
  std::set<std::string, std::less<>> hosts{};
  Ranks ranks{};  ///< For a collective that timed out.
};

/// The occurrences of one error, the oldest first.
using History = std::vector<Occurrence>;

/// The errors found in the logs so far.
struct Evidence {
  /// The limit on errors that have a detail. The size of the tables limits the others.
  static constexpr std::size_t max_details = 200;

  /// An Xid is also told apart by its host, or else by its log, which is the key's last two parts.
  std::map<std::tuple<ReportKind, int, std::string, std::string, std::size_t>, History, std::less<>>
      errors{};
  std::set<Hint> hints{};
  std::size_t logs = 0;
  std::size_t details = 0;
  std::size_t xids_by_host = 0;
  std::uint64_t left_out = 0;  ///< The reports beyond the limit on details.
  std::uint64_t reports = 0;   ///< All reports, those left out included.
};

/// Where a report is counted, or null beyond the limit.
History* history_for(const Report& report, const Origin& origin, Evidence& evidence);

/// Counts a report in the occurrence of its incident, which is valid until the next call.
Occurrence& count_report(const Report& report, const Origin& origin, History& history);

/// What a mention reports, given its neighbours. The detail may point into `scratch`.
std::optional<Report> recognise(const Mentions& mentions, const Mention& mention,
                                std::string& scratch);

/// The number that the log gives for the error that `mention` names or numbers.
std::optional<int> number_printed_with(const Mentions& mentions, const Mention& mention);

/// Turns the evidence into findings, with each follow-on error after its cause.
Explanation interpret(const Evidence& evidence);

}  // namespace cufault::explain
