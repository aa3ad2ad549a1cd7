#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cufault::explain {

struct PhraseHit {
  std::size_t phrase;  ///< An index into the phrases.
  std::size_t begin;
  std::size_t end;
};

/// Finds many phrases in one pass, whatever their case and whatever filler stands in them. It is an
/// Aho-Corasick automaton: a regular expression would cost too much for each hit in a log of hits.
class PhraseFinder {
 public:
  /// If phrases differ only in case or filler, the first is reported.
  explicit PhraseFinder(const std::vector<std::string>& phrases);

  /// Replaces `hits`, which are sorted by both begin and end. A hit inside a longer hit is dropped.
  void find(std::string_view text, std::vector<PhraseHit>& hits) const;

 private:
  using State = std::uint32_t;  ///< Where its row starts in `table_`.

  State add_state();
  void add_phrase(const std::string& letters);
  void add_fallbacks();

  std::array<std::uint8_t, 256> columns_{};
  std::uint8_t width_ = 0;
  std::vector<State> table_;
  std::vector<std::size_t> lengths_;
};

}  // namespace cufault::explain
