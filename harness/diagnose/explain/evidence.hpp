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

#include "mentions.hpp"

namespace cufault::explain {

enum class ReportKind { code, symptom, assertion, sanitizer_report, fence_report, xid };

/// The `detail` of an Xid whose line contains this word.
inline constexpr std::string_view nonfatal = "Nonfatal";

/// One report in a log. Reports with the same kind, value and detail are counted together.
struct Report {
  ReportKind kind;
  int value = 0;              ///< The code, the Xid, or the value of the phrase.
  std::string_view detail{};  ///< An assert's condition, or the location in a tool's report.
  bool by_number_alone = false;
  std::string_view gpu{};
};

/// All reports of one error, with the text around the first report.
struct Occurrence {
  ReportKind kind = ReportKind::code;
  int value = 0;
  std::string detail{};
  std::uint64_t count = 0;
  std::optional<Quote> first{};
  std::string before{};
  std::string from_phrase{};
  std::size_t phrase_size = 0;          ///< How much of `from_phrase` is the phrase.
  std::optional<int> printed_number{};  ///< What the log gave as the code's number.
  bool by_number_alone = false;
  std::set<std::string, std::less<>> gpus{};
};

/// The errors found in the logs so far, merged, in order of first appearance.
struct Evidence {
  /// The limit on occurrences that have a detail. The size of the tables limits the others.
  static constexpr std::size_t max_details = 200;

  std::vector<Occurrence> occurrences{};
  std::map<std::tuple<ReportKind, int, std::string>, std::size_t, std::less<>> indices{};
  std::set<Hint> hints{};
  std::size_t details = 0;
  std::uint64_t left_out = 0;  ///< The reports beyond that limit.
  std::uint64_t reports = 0;   ///< All reports, those left out included.
};

/// What a mention reports, given its neighbours. The detail may point into `scratch`.
std::optional<Report> recognise(const Mentions& mentions, const Mention& mention,
                                std::string& scratch);

/// The number that the log gives for the error that `mention` names or numbers.
std::optional<int> number_printed_with(const Mentions& mentions, const Mention& mention);

/// Turns the evidence into findings, with each follow-on error after its cause.
Explanation interpret(const Evidence& evidence);

}  // namespace cufault::explain
