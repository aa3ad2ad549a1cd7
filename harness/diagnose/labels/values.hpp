#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tally.hpp"

namespace cufault::labels {

/// Counts labels that come as text. The first ones decide whether they are class numbers, among
/// which a word is a mistake, or class names, among which "3" and "true" are names too.
class TextValues {
 public:
  using KeyOfValue = std::function<std::string()>;

  /// `is_typed` says that the format has a null of its own, so "NA" can be a name.
  TextValues(const Options& options, bool is_typed) : tally_(options), is_typed_(is_typed) {}

  /// For a format that has no class names.
  void expect_numbers() { are_names_ = false; }

  /// A missing value is empty. `key` is called only if the value's place may be reported.
  void add(std::string_view value, std::uint64_t position, const KeyOfValue& key = {});

  /// For something that is neither a number nor a name.
  void add_other(std::string_view description, std::uint64_t position);

  /// Counts the values that were held back. Call it before tally().
  void settle();

  /// Throws std::runtime_error if the values are lists in the form of text.
  void refuse_lists() const;

  [[nodiscard]] Tally& tally() { return tally_; }

 private:
  void count(std::string_view value, std::uint64_t position, const KeyOfValue& key);

  Tally tally_;
  bool is_typed_;
  std::optional<bool> are_names_;
  std::vector<BadLabel> held_;
  std::string list_;  ///< An example, if many of the values are lists.
};

/// The samples of a column whose `total` labels are in so many lists, if in any.
inline std::uint64_t samples_of(std::uint64_t total, std::uint64_t lists) {
  return lists > 1 ? lists : total;
}

}  // namespace cufault::labels
