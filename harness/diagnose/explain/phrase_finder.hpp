#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mentions.hpp"

namespace cufault::explain {

/// Finds the vocabulary's phrases in one pass, ignoring case and filler. It is an Aho-Corasick
/// automaton: a regular expression would cost too much for each hit in a log of hits.
class PhraseFinder {
 public:
  /// If phrases differ only in case or filler, the first is reported.
  PhraseFinder();

  /// Replaces `hits`, which are sorted by both begin and end. A hit inside a longer hit is dropped.
  void find(std::string_view text, std::vector<Mention>& hits) const;

 private:
  using State = std::uint32_t;  ///< Where its row starts in `table_`.

  // The columns of a state's row. The rest hold the next state for each letter of the phrases.
  static constexpr std::uint8_t found_column = 0;  // 1 + the longest phrase that ends here, or 0.
  static constexpr std::uint8_t filler_column = 1;
  static constexpr std::uint8_t foreign_column = 2;
  static constexpr std::uint8_t first_letter_column = 3;

  State add_state();

  void add_phrase(const std::string& letters);

  /// Where a state has no edge, it takes that of its longest proper suffix that is a state.
  void add_fallbacks();

  std::array<std::uint8_t, 256> columns_{};
  std::uint8_t width_ = first_letter_column;
  std::vector<State> table_;
  std::vector<std::size_t> lengths_;
};

}  // namespace cufault::explain
