#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <cufault/diagnose/explain.hpp>

#include "vocabulary.hpp"

namespace cufault::explain {

enum class Sign { code, symptom, assertion, sanitizer_report, xid };

/// The detail of an Xid whose line has this word.
inline constexpr std::string_view nonfatal = "Nonfatal";

/// What makes two reports the same.
struct Identity {
  Sign sign;
  int value = 0;              ///< The code, the Xid, or the value of the phrase.
  std::string_view detail{};  ///< An assert's condition, or the place of a sanitizer's report.
};

/// All the reports of one thing, with the text around the first.
struct Sighting {
  Sign sign = Sign::code;
  int value = 0;
  std::string detail{};
  std::uint64_t count = 0;
  std::optional<Quote> first{};
  std::string before{};
  std::string from_phrase{};
  std::optional<int> printed_number{};  ///< What the log gave as the code's number.
  bool by_number_alone = false;
  std::set<std::string, std::less<>> gpus{};
};

/// What the logs have shown so far, folded, in the order of first appearance.
class Evidence {
 public:
  /// Of sightings that have a detail. The tables bound the others.
  static constexpr std::size_t max_details = 200;

  /// Counts a report. The result lasts until the next call, and is null beyond the limit.
  Sighting* count(const Identity& identity);

  void add(Hint hint) { hints_.insert(hint); }

  [[nodiscard]] bool has(Hint hint) const { return hints_.contains(hint); }
  [[nodiscard]] const std::vector<Sighting>& sightings() const { return sightings_; }
  [[nodiscard]] std::uint64_t left_out() const { return left_out_; }

 private:
  std::map<std::tuple<Sign, int, std::string>, std::size_t, std::less<>> indices_;
  std::vector<Sighting> sightings_;
  std::set<Hint> hints_;
  std::size_t details_ = 0;
  std::uint64_t left_out_ = 0;
};

}  // namespace cufault::explain
