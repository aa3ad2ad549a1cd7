#include "phrase_finder.hpp"

#include <cctype>
#include <queue>
#include <utility>

#include "log_text.hpp"
#include "vocabulary.hpp"

namespace cufault::explain {

PhraseFinder::PhraseFinder() {
  for (std::size_t byte = 0; byte < columns_.size(); ++byte) {
    columns_.at(byte) = is_filler(static_cast<char>(byte)) ? filler_column : foreign_column;
  }
  for (const Phrase& phrase : vocabulary()) {
    for (const char letter : phrase.text) {
      if (const auto byte = static_cast<unsigned char>(letter);
          columns_.at(byte) == foreign_column) {
        columns_.at(static_cast<std::size_t>(std::tolower(byte))) = width_;
        columns_.at(static_cast<std::size_t>(std::toupper(byte))) = width_++;
      }
    }
  }
  add_state();
  for (const Phrase& phrase : vocabulary()) {
    add_phrase(without_filler(phrase.text));
  }
  add_fallbacks();
}

void PhraseFinder::find(std::string_view text, std::vector<Mention>& hits) const {
  hits.clear();
  const std::vector<Phrase>& phrases = vocabulary();
  const State* const table = table_.data();
  std::size_t state = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    state = (table + columns_[static_cast<unsigned char>(text[at])])[state];
    if (table[state + found_column] == 0 || is_filler(text[at])) [[likely]] {
      continue;
    }
    const std::size_t phrase = table[state + found_column] - 1;
    std::size_t begin = at + 1;
    for (std::size_t letters = lengths_[phrase]; letters > 0;) {
      letters -= columns_[static_cast<unsigned char>(text[--begin])] == filler_column ? 0U : 1U;
    }
    while (!hits.empty() && hits.back().begin >= begin) {
      hits.pop_back();
    }
    const auto& [spelling, role, value] = phrases[phrase];
    hits.push_back({role, value, begin, at + 1, spelling});
  }
}

PhraseFinder::State PhraseFinder::add_state() {
  const auto state = static_cast<State>(table_.size());
  table_.resize(table_.size() + width_);
  table_[state + filler_column] = state;
  return state;
}

void PhraseFinder::add_phrase(const std::string& letters) {
  State state = 0;
  for (const char letter : letters) {
    const State edge = state + columns_.at(static_cast<unsigned char>(letter));
    if (table_[edge] == 0) {
      const State added = add_state();
      table_[edge] = added;
    }
    state = table_[edge];
  }
  lengths_.push_back(letters.size());
  if (table_[state + found_column] == 0 && state != 0) {
    table_[state + found_column] = static_cast<State>(lengths_.size());
  }
}

void PhraseFinder::add_fallbacks() {
  std::queue<std::pair<State, State>> states_and_suffixes({{0, 0}});
  for (; !states_and_suffixes.empty(); states_and_suffixes.pop()) {
    const auto [state, suffix] = states_and_suffixes.front();
    if (table_[state + found_column] == 0) {
      table_[state + found_column] = table_[suffix + found_column];
    }
    for (State column = first_letter_column; column < width_; ++column) {
      State& next = table_[state + column];
      const State fallback = state == 0 ? 0 : table_[suffix + column];
      if (next == 0) {
        next = fallback;
      } else {
        states_and_suffixes.emplace(next, fallback);
      }
    }
  }
}

}  // namespace cufault::explain
