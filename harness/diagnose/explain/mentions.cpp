#include "mentions.hpp"

#include <array>

#include <cufault/base/number.hpp>

#include "log_text.hpp"
#include "phrase_finder.hpp"

namespace cufault::explain {
namespace {

bool is_separator(char c) {
  return c == ' ' || c == ':' || c == '=' || c == '(' || c == '[' || c == '#' || c == '\'';
}

bool starts_with_unit(std::string_view text) {
  constexpr auto prepositions = std::to_array<std::string_view>(
      {"", "after", "at", "by", "during", "for", "from", "in", "on", "vs", "when", "while"});
  const std::string_view word = text.starts_with(' ') ? leading(text.substr(1, 16), is_letter) : "";
  return !word.ends_with("ing") && std::ranges::count(prepositions, word) == 0;
}

/// An exact match, apart from line wraps. So strerror()'s "Invalid argument" and
/// std::invalid_argument are not taken for CUDA's message.
bool is_spelled_as(std::string_view text, std::string_view spelling) {
  return text == spelling ||
         (first_line(text) != text && without_filler(text) == without_filler(spelling));
}

/// False for an identifier, such as test_invalid_device_ordinal or InvalidDeviceOrdinal.
bool is_prose(std::string_view text, std::string_view spelling) {
  const auto has = [](std::string_view words, char letter) {
    return words.find(letter) != std::string_view::npos;
  };
  return text == spelling || ((has(spelling, '_') || !has(text, '_')) &&
                              (!has(spelling, ' ') || std::ranges::any_of(text, is_filler)));
}

/// An error that code compares with, or that advice mentions, has not happened.
bool is_only_mentioned(std::string_view before) {
  constexpr auto endings = std::to_array<std::string_view>(
      {" == ", " != ", "case ", "Search for `", " run into ", " avoid ", " prevent ", " encounter ",
       " cause ", "you see ", "you get "});
  return std::ranges::any_of(endings,
                             [&](std::string_view each) { return before.ends_with(each); });
}

/// Whether a variable is being set, in a command or a list, and not mentioned in advice.
bool is_setting(std::string_view before) {
  std::string_view line = trimmed(last_line(before));
  for (const std::string_view command : {"export", "env"}) {
    line = trimmed(line.substr(0, line.size() - (line.ends_with(command) ? command.size() : 0)));
  }
  return line.empty() || (!is_lower(line.back()) && line.back() != '#' && line.back() != '`');
}

/// Another spelling needs a more certain context, or precedes a number: "UNKNOWN ERROR (303)".
Role role_of_common_message(Role role, std::string_view text, std::string_view spelling,
                            std::string_view after) {
  if (!after.empty() && is_lower(after[0])) {
    return Role::nothing;
  }
  if (is_spelled_as(text, spelling)) {
    return role;
  }
  if (spelling.ends_with("error") && number_at_start(after)) {
    return Role::weak_prefix;
  }
  return is_prose(text, spelling) ? Role::plain_words : Role::nothing;
}

/// "cuda" is also a device, a folder, a package and the end of other words.
Role role_of_cuda(std::string_view word, char previous, std::string_view after) {
  const char next = after.empty() ? ' ' : after[0];
  if (word.starts_with('c') && is_upper(next)) {
    return !is_letter(previous) ? Role::call : Role::nothing;
  }
  const bool is_device = next == ':' && after.size() > 1 && is_digit(after[1]);
  const bool is_in_name = std::string_view("/\\=").find(previous) != std::string_view::npos ||
                          std::string_view("/\\-.").find(next) != std::string_view::npos;
  return is_device || is_in_name || is_digit(next) || is_lower(next) || is_letter(previous)
             ? Role::nothing
             : Role::cuda_word;
}

}  // namespace

std::optional<PrintedNumber> number_at_start(std::string_view text) {
  constexpr std::size_t max_separators = 4;
  constexpr std::size_t max_digits = 5;
  text.remove_prefix(leading(text.substr(0, max_separators), is_separator).size());
  const std::string_view digits = leading(text.substr(0, max_digits), is_digit);
  if (digits.empty()) {
    return std::nullopt;
  }
  const std::string_view rest = text.substr(digits.size());
  const bool is_in_word = !rest.empty() && (is_word_character(rest[0]) || rest[0] == '%');
  const bool is_in_number =
      rest.size() > 1 && rest[0] != ' ' && !is_line_end(rest[0]) && is_digit(rest[1]);
  const auto value = parse_number(digits);
  if (!value || is_in_word || is_in_number) {
    return std::nullopt;
  }
  return PrintedNumber{*value, starts_with_unit(rest)};
}

void Mentions::find_in(std::string_view text) {
  static const PhraseFinder finder;
  text_ = text;
  finder.find(text, all_);
  for (Mention& mention : all_) {
    mention.role = role_in_use(mention);
  }
  std::erase_if(all_, [](const Mention& mention) { return mention.role == Role::nothing; });
}

std::string_view Mentions::before(const Mention& mention) const {
  return tail(text_.substr(0, mention.begin), context_size / 2);
}

std::string_view Mentions::text_of(const Mention& mention) const {
  return text_.substr(mention.begin, mention.end - mention.begin);
}

std::string_view Mentions::after(const Mention& mention) const {
  return text_.substr(mention.end, context_size / 2);
}

std::string_view Mentions::line_of(const Mention& mention) const {
  constexpr std::size_t margin = 400;
  return {last_line(tail(before(mention), margin)).begin(),
          first_line(after(mention).substr(0, margin)).end()};
}

Role Mentions::role_in_use(const Mention& mention) const {
  const std::string_view spelling = mention.spelling;
  const char previous = mention.begin > 0 ? text_[mention.begin - 1] : '\n';
  const char next = mention.end < text_.size() ? text_[mention.end] : '\n';
  const std::string_view text = text_of(mention);
  const auto only_if = [&](bool holds) { return holds ? mention.role : Role::nothing; };
  switch (mention.role) {
    case Role::name:
      return only_if(!is_word_character(next) && next != '=' &&
                     !is_only_mentioned(before(mention)));
    case Role::message:
    case Role::symptom:
      return only_if(is_prose(text, spelling) && !is_only_mentioned(before(mention)));
    case Role::common_message:
    case Role::plain_words:
      return role_of_common_message(mention.role, text, spelling, after(mention));
    case Role::call:
    case Role::disclaimer: return only_if(!is_letter(previous) && is_spelled_as(text, spelling));
    case Role::error_prefix:
      return only_if(previous != '=' && previous != '/' && previous != '_' && next != 's');
    case Role::weak_prefix:
    case Role::xid_word:
      return only_if(!is_letter(previous) && number_at_start(after(mention)).has_value());
    case Role::hint:
      return only_if(static_cast<Hint>(mention.value) != Hint::launches_block ||
                     is_setting(tail(before(mention), 16)));
    case Role::boot: return only_if(text == spelling);
    case Role::source_file: return only_if(number_at_start(after(mention)).has_value());
    case Role::cuda_word: return role_of_cuda(text, previous, after(mention));
    default: return mention.role;
  }
}

bool Mentions::is_joined_to_next(std::size_t index) const {
  constexpr std::size_t max_gap = 200;
  constexpr std::size_t max_wrapped_gap = 16;
  if (index + 1 >= all_.size()) {
    return false;
  }
  const std::size_t from = all_[index].end;
  const std::string_view gap = text_.substr(from, std::max(from, all_[index + 1].begin) - from);
  if (gap.size() > max_gap) {
    return false;
  }
  const std::string_view ending = first_line(gap);
  if (ending.size() == gap.size()) {
    return true;
  }
  // A line that ends like "CUDA error:" continues on the next line.
  const std::string_view left = trimmed(ending);
  const std::string_view right = trimmed(gap.substr(ending.size()));
  return gap.size() <= max_wrapped_gap && std::ranges::none_of(gap, is_letter) &&
         (left.ends_with(':') || left.ends_with('(') || right.starts_with(':') ||
          right.starts_with(')'));
}

}  // namespace cufault::explain
