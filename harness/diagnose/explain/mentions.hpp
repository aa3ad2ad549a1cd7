#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "vocabulary.hpp"

// Finds the phrases of the vocabulary in a log, and the role that each has there.

namespace cufault::explain {

/// The bytes of text around a phrase that are examined.
inline constexpr std::size_t context_size = 4096;

/// An occurrence of a vocabulary phrase whose context confirms its role.
struct Mention {
  Role role;
  int value;
  std::size_t begin;
  std::size_t end;
  std::string_view spelling;  ///< As the vocabulary has it.
};

enum class Side { before, either };

/// The mentions in a stretch of a log, in order.
class Mentions {
 public:
  /// `text` must last until the next call.
  void find_in(std::string_view text);

  [[nodiscard]] const std::vector<Mention>& all() const { return all_; }

  [[nodiscard]] std::string_view before(const Mention& mention) const;
  [[nodiscard]] std::string_view text_of(const Mention& mention) const;
  [[nodiscard]] std::string_view after(const Mention& mention) const;

  /// The mention, with a few hundred bytes of its line on each side.
  [[nodiscard]] std::string_view line_of(const Mention& mention) const;

  /// A mention close to `mention` in the same sentence for which `wanted` holds, or null.
  template <class Predicate>
  [[nodiscard]] const Mention* beside(const Mention& mention, Side side, Predicate wanted) const {
    constexpr std::size_t max_distance = 6;
    const auto index = static_cast<std::size_t>(&mention - all_.data());
    for (std::size_t i = index; i > 0 && index - i < max_distance && is_joined_to_next(i - 1);
         --i) {
      if (wanted(all_[i - 1])) {
        return &all_[i - 1];
      }
    }
    for (std::size_t i = index;
         side == Side::either && i - index < max_distance && is_joined_to_next(i); ++i) {
      if (wanted(all_[i + 1])) {
        return &all_[i + 1];
      }
    }
    return nullptr;
  }

  [[nodiscard]] const Mention* beside(const Mention& mention, Side side,
                                      std::initializer_list<Role> roles) const {
    return beside(mention, side,
                  [&](const Mention& other) { return std::ranges::count(roles, other.role) > 0; });
  }

 private:
  [[nodiscard]] Role role_in_use(const Mention& mention) const;
  [[nodiscard]] bool is_joined_to_next(std::size_t index) const;

  std::string_view text_;
  std::vector<Mention> all_;
};

struct PrintedNumber {
  int value;
  bool has_unit;  ///< Whether the number may be a count, as in "2 devices".
};

/// The whole number that `text` starts with, after a little punctuation. Not a part of a decimal,
/// a time or a version.
std::optional<PrintedNumber> number_at_start(std::string_view text);

}  // namespace cufault::explain
