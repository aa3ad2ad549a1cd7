#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>

#include <cufault/base/text.hpp>
#include <cufault/sweep/stable_content.hpp>

namespace cufault {
namespace {

constexpr std::size_t word_bytes = 8;
/// More than this is noise in the results themselves, which no list of offsets would cover.
constexpr std::size_t max_varying_words = 16;

/// Nothing if the file is binary, or too large.
std::optional<std::vector<std::string>> read_lines(const std::filesystem::path& path) {
  if (file_size(path) > StableContent::max_text_bytes) {
    return std::nullopt;
  }
  std::ifstream file(path);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  return text.find('\0') == std::string::npos ? std::optional(split(text, '\n')) : std::nullopt;
}

std::vector<std::string_view> words_of(std::string_view line) {
  constexpr std::string_view separators = " \t\r,;=|()[]{}<>\"'";
  std::vector<std::string_view> words;
  for (std::size_t begin = line.find_first_not_of(separators), end = 0;
       begin != std::string_view::npos; begin = line.find_first_not_of(separators, end)) {
    end = line.find_first_of(separators, begin);
    words.push_back(line.substr(begin, end - begin));
  }
  return words;
}

bool has_digit(std::string_view word) {
  return word.find_first_of("0123456789") != std::string_view::npos;
}

/// A coarse timing may well be equal in all clean runs, and longer in a run that retries.
std::vector<bool> find_timings(std::string_view line) {
  const std::string unit =
      R"(([nmuµ]?s|m?secs?|(milli|micro|nano)?seconds?|\w*/s(ec)?|s/it|\w?flops)\.?)";
  static const RE2 is_unit("(?i)" + unit);
  static const RE2 is_timing(R"((?i)[\d.]+)" + unit + R"(|.*\d:\d\d.*|\d{4}-\d\d-\d\d)");
  static const RE2 is_label(R"((?i)(\w*time|elapsed|took|duration|seconds|\w+_m?s):?)");
  const std::vector<std::string_view> words = words_of(line);
  std::vector<bool> found(words.size());
  const auto is_at = [&](std::size_t index, const RE2& pattern) {
    return index < words.size() &&
           RE2::FullMatch({words[index].data(), words[index].size()}, pattern);
  };
  // Every timing has a letter or a colon in its line, so a table of numbers is skipped quickly.
  if (line.find_first_not_of("0123456789.,+-e \t") == std::string_view::npos) {
    return found;
  }
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::size_t label = index - (index > 0 && words[index - 1] == ":" ? 2 : 1);
    found[index] = has_digit(words[index]) &&
                   (is_at(index, is_timing) || is_at(index + 1, is_unit) || is_at(label, is_label));
  }
  return found;
}

}  // namespace

std::string read_block(std::istream& file) {
  std::string block(std::size_t{1} << 16U, '\0');
  block.resize(static_cast<std::size_t>(file.read(block.data(), std::ssize(block)).gcount()));
  return block;
}

bool StableContent::Line::matches(std::string_view other) const {
  if (other == text || std::ranges::count(varies, true) == 0) {
    return other == text;
  }
  const std::vector<std::string_view> words = words_of(text);
  const std::vector<std::string_view> others = words_of(other);
  bool is_same = words.size() == others.size();
  for (std::size_t index = 0; is_same && index < words.size(); ++index) {
    // A number that varies must still be a number, which "nan" is not.
    is_same = varies[index] ? !has_digit(words[index]) || has_digit(others[index])
                            : words[index] == others[index];
  }
  return is_same;
}

bool StableContent::Line::has_stable_number() const {
  std::size_t index = 0;
  return std::ranges::any_of(words_of(text),
                             [&](auto word) { return !varies[index++] && has_digit(word); });
}

StableContent::StableContent(std::filesystem::path first) : first_(std::move(first)) {
  if (const auto lines = read_lines(first_)) {
    is_text_ = true;
    for (const std::string& text : *lines) {
      lines_.push_back({++line_count_, text, find_timings(text)});
    }
  }
}

void StableContent::learn(const std::filesystem::path& other) {
  if (!find_difference(other, Match::exactly)) {
    return;
  }
  varies_ = true;
  if (!is_text_) {
    std::ranges::copy(differing_words(other), std::inserter(varying_words_, varying_words_.end()));
    is_unusable_ = varying_words_.size() > max_varying_words ||
                   2 * word_bytes * varying_words_.size() > file_size(first_) ||
                   file_size(other) != file_size(first_);
  } else if (const auto lines = read_lines(other)) {
    learn_text(*lines);
  }
  is_unusable_ = is_unusable_ || find_difference(other, Match::exactly);
}

void StableContent::learn_text(const std::vector<std::string>& other) {
  line_count_varies_ = line_count_varies_ || other.size() != line_count_;
  const std::set<std::string_view> other_lines(other.begin(), other.end());
  std::vector<Line> kept;
  for (Line& line : lines_) {
    const std::string& same_place = line_count_varies_ ? line.text : other[line.number - 1];
    const std::vector<std::string_view> words = words_of(line.text);
    const std::vector<std::string_view> others = words_of(same_place);
    for (std::size_t index = 0; index < std::min(words.size(), others.size()); ++index) {
      line.varies[index] = line.varies[index] || words[index] != others[index];
    }
    if (line_count_varies_ ? other_lines.contains(line.text) : line.matches(same_place)) {
      kept.push_back(std::move(line));
    }
  }
  lines_ = std::move(kept);
}

std::optional<std::string> StableContent::find_difference(const std::filesystem::path& other,
                                                          Match match) const {
  if (is_unusable_) {
    return std::nullopt;
  }
  if (!is_text_) {
    const std::vector<std::uint64_t> offsets = differing_words(other);
    return offsets.empty() ? std::nullopt : std::optional(concat("byte ", offsets.front()));
  }
  const auto others = read_lines(other);
  if (!others) {
    return "line 1";
  }
  const bool is_in_place = match == Match::exactly && !line_count_varies_;
  auto next = others->begin();
  for (const Line& line : lines_) {
    if (match == Match::number_lines && !line.has_stable_number()) {
      continue;
    }
    const auto matches = [&](const std::string& text) { return line.matches(text); };
    next = is_in_place ? others->begin() +
                             static_cast<std::ptrdiff_t>(std::min(line.number - 1, others->size()))
                       : std::find_if(next, others->end(), matches);
    if (next == others->end() || !matches(*next)) {
      return concat("line ", line.number);
    }
    ++next;
  }
  if (is_in_place && others->size() != line_count_) {
    return concat("line ", std::min(others->size(), line_count_) + 1);
  }
  return std::nullopt;
}

bool StableContent::can_judge() const {
  const auto is_fixed = [](const Line& line) { return std::ranges::count(line.varies, true) == 0; };
  return has_stable_number() ||
         (!varies_ && !lines_.empty() && std::ranges::all_of(lines_, is_fixed));
}

bool StableContent::has_stable_number() const {
  return !is_unusable_ && (!is_text_ || std::ranges::any_of(lines_, &Line::has_stable_number));
}

std::vector<std::uint64_t> StableContent::differing_words(
    const std::filesystem::path& other) const {
  std::array files{std::ifstream(first_), std::ifstream(other)};
  std::vector<std::uint64_t> offsets;
  for (std::uint64_t start = 0; files[0] && offsets.size() <= max_varying_words;) {
    const std::string ours = read_block(files[0]);
    const std::string theirs = read_block(files[1]);
    const std::size_t common = std::min(ours.size(), theirs.size());
    for (std::size_t at = ours == theirs ? common : 0; at < common; at += word_bytes) {
      if (ours.compare(at, word_bytes, theirs, at, word_bytes) != 0 &&
          !varying_words_.contains(start + at)) {
        offsets.push_back(start + at);
      }
    }
    start += common;
    if (ours.size() != theirs.size()) {
      offsets.push_back(start);
      break;
    }
  }
  return offsets;
}

}  // namespace cufault
