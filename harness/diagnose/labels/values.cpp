#include "values.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include <cufault/base/text.hpp>

#include "fields.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_held_values = 200;

/// What pandas reads as NaN. Other words for nothing, such as "none", are common class names.
constexpr auto missing_names = std::to_array<std::string_view>(
    {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"});

/// "[1, 2]", "1 2", "tensor(3)" and so on, perhaps truncated. As names, they would go unchecked.
bool is_list_of_numbers(std::string_view value) {
  static const RE2 list(R"((\w*[\[(]+-?\d|-?\d+[ ,;|]+-?\d)[-\d.\s,;|\[\]()]*|\[['"].*|\[\])",
                        RE2::Latin1);
  return RE2::FullMatch({value.data(), value.size()}, list);
}

}  // namespace

void TextValues::add(std::string_view value, std::uint64_t position, const KeyOfValue& key) {
  if (are_names_) {
    count(value, position, key);
    return;
  }
  held_.push_back({position, std::string(value.substr(0, max_field_length)), key ? key() : ""});
  if (held_.size() == max_held_values) {
    settle();
  }
}

void TextValues::add_other(std::string_view description, std::uint64_t position) {
  tally_.add({.kind = Label::Kind::text});
  if (tally_.is_among_first(position)) {
    tally_.record({position, std::string(description)});
  }
}

void TextValues::settle() {
  if (are_names_) {
    return;
  }
  std::size_t numbers = 0;
  std::size_t words = 0;
  std::vector<std::string_view> lists;
  for (const BadLabel& each : held_) {
    if (is_number(each.value)) {
      ++numbers;
    } else if (is_list_of_numbers(each.value)) {
      lists.emplace_back(each.value);
    } else if (is_word(each.value)) {
      ++words;
    }
  }
  if (lists.size() * 20 > held_.size()) {
    list_ = lists.front();
  }
  are_names_ = words > numbers;
  for (const BadLabel& each : held_) {
    count(each.value, each.position, [&] { return each.key; });
  }
  held_ = {};
}

void TextValues::refuse_lists() const {
  if (!list_.empty()) {
    throw std::runtime_error(concat(
        "its labels are lists in the form of text, such as ", in_quotes(list_),
        R"(; save each number on a line, as pandas does with column.str.findall(r'-?\d+').explode())"));
  }
}

void TextValues::count(std::string_view value, std::uint64_t position, const KeyOfValue& key) {
  const bool is_name = are_names_ == true && !value.empty() && value.size() < max_field_length &&
                       (is_typed_ || std::ranges::count(missing_names, value) == 0);
  const bool fits = is_name ? tally_.add_name(value, position) : tally_.add(parse_label(value));
  if (!fits && tally_.is_among_first(position)) {
    tally_.record({position, !is_name && is_number(value) ? std::string(value) : in_quotes(value),
                   key ? key() : ""});
  }
}

}  // namespace cufault::labels
