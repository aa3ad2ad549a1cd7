// Reads the formats that have a label on each line, and no header or quotes.

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <span>
#include <stdexcept>
#include <utility>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "fields.hpp"
#include "keys.hpp"
#include "readers.hpp"
#include "values.hpp"

namespace cufault::labels {
namespace {

constexpr std::size_t max_line_length = std::size_t{1} << 16U;
constexpr std::size_t max_sampled_lines = 200;
constexpr std::size_t yolo_box_fields = 5;
constexpr std::size_t conllu_fields = 10;
constexpr std::size_t conllu_tag_column = 4;

using Words = std::vector<std::string_view>;

/// Calls `visit` with the start of each line and its number, until it returns false. `next` gives
/// pieces of text. Lines end in LF, CRLF or CR.
void for_each_line(auto next, auto visit) {
  const auto ends_line = [](char each) { return each == '\n' || each == '\r'; };
  std::string line;
  std::uint64_t number = 0;
  bool after_return = false;
  for (std::string_view piece; !(piece = next()).empty();) {
    while (!piece.empty()) {
      const auto size =
          static_cast<std::size_t>(std::ranges::find_if(piece, ends_line) - piece.begin());
      line += piece.substr(0, std::min(size, max_line_length - line.size()));
      const char end = size < piece.size() ? piece[size] : '\0';
      const bool ends_crlf = std::exchange(after_return, end == '\r') && size == 0 && end == '\n';
      if (end != '\0' && !ends_crlf && !visit(std::exchange(line, {}), ++number)) {
        return;
      }
      piece.remove_prefix(std::min(size + 1, piece.size()));
    }
  }
  if (!line.empty()) {
    visit(line, ++number);
  }
}

std::vector<std::string> first_lines(const Text& text, std::size_t limit = max_sampled_lines) {
  std::vector<std::string> lines;
  std::string_view sample = text.sample();
  for_each_line([&] { return std::exchange(sample, {}); },
                [&](const std::string& line, std::uint64_t number) {
                  lines.emplace_back(trimmed(line));
                  return number < limit;
                });
  return lines;
}

Words words_of(std::string_view line, std::size_t limit = max_line_length,
               std::string_view spaces = " \t") {
  Words words;
  for (std::size_t start = 0; words.size() < limit &&
                              (start = line.find_first_not_of(spaces)) != std::string_view::npos;) {
    line.remove_prefix(start);
    words.push_back(line.substr(0, line.find_first_of(spaces)));
    line.remove_prefix(words.back().size());
  }
  return words;
}

bool matches(std::string_view text, const RE2& pattern) {
  return RE2::FullMatch({text.data(), text.size()}, pattern);
}

bool has_data(std::string_view line) { return !line.empty() && !line.starts_with('#'); }

/// Whether more than half of the lines that have data pass the test. A file with one bad line must
/// still be read as its format, so that the line is reported.
bool most_lines(const std::vector<std::string>& lines, auto test) {
  const auto passed = std::ranges::count_if(
      lines, [&](const std::string& line) { return has_data(line) && test(line); });
  return passed > 0 && 2 * passed >= std::ranges::count_if(lines, has_data);
}

/// A class, and then a box, a polygon or keypoints, as fractions of the image's size.
bool is_yolo_line(std::string_view line) {
  constexpr double max_coordinate = 2;  // A visible keypoint has a 2, and boxes may stick out.
  const Words words = words_of(line, 64);
  if (words.size() < yolo_box_fields) {
    return false;
  }
  const bool is_box = words.size() == yolo_box_fields;
  const Label::Kind kind = parse_label(words.front()).kind;
  bool has_fraction = false;
  for (const std::string_view word : std::span(words).subspan(1)) {
    const Label number = parse_label(word);
    const double value = number.fraction + static_cast<double>(number.whole);
    if (!is_number(word) || value < -1 || value > max_coordinate) {
      return false;
    }
    has_fraction = has_fraction || number.kind == Label::Kind::fraction;
  }
  return has_fraction && (kind == Label::Kind::whole || (is_box && kind != Label::Kind::fraction));
}

/// A table of scaled features looks like YOLO, but each of its rows ends in an integer. In YOLO
/// that is so only for keypoints' visibility, and for the 1 of a full height or confidence.
bool ends_in_labels(const std::vector<std::string>& lines) {
  std::size_t rows = 0;
  bool has_other_than_one = false;
  for (const std::string& line : lines | std::views::filter(has_data)) {
    const Words words = words_of(line);
    const bool has_keypoints = words.size() > yolo_box_fields && words.size() % 3 == 2 &&
                               parse_label(words[yolo_box_fields + 2]).kind == Label::Kind::whole;
    if (has_keypoints || !parse_number(words.back())) {
      return false;
    }
    ++rows;
    has_other_than_one = has_other_than_one || words.back() != "1";
  }
  return rows > 2 && has_other_than_one;
}

bool is_box_of_any_size(std::string_view line) {
  const Words words = words_of(line, yolo_box_fields + 1);
  return words.size() == yolo_box_fields && std::ranges::all_of(words, is_number);
}

bool is_libsvm_line(std::string_view line) {
  static const RE2 feature(R"((qid|\d+)(:[-+.\w]+){1,2})", RE2::Latin1);
  const Words words = words_of(line.substr(0, line.find('#')), 8);
  return words.size() > 1 && std::ranges::all_of(std::span(words).subspan(1),
                                                 [](auto word) { return matches(word, feature); });
}

/// Reads the first word of each line, which in libsvm may be several labels with commas.
Reading read_first_words(Text& text, Format format, const Options& options) {
  TextValues values(options, /*is_typed=*/false);
  values.expect_numbers();
  std::uint64_t samples = 0;
  for_each_line([&] { return text.next(); },
                [&](const std::string& line, std::uint64_t number) {
                  if (!has_data(trimmed(line))) {
                    return true;
                  }
                  ++samples;
                  const std::string_view word = words_of(trimmed(line), 1).at(0);
                  if (format == Format::yolo || word.starts_with(',')) {
                    values.add(word, number);
                  } else if (word.find(':') != std::string_view::npos) {
                    values.add("", number);
                  } else {
                    for (const std::string_view label : words_of(word, max_line_length, ",")) {
                      values.add(label, number);
                    }
                  }
                  return true;
                });
  Source source{.format = format,
                .description = concat(format == Format::yolo ? "YOLO" : "libsvm",
                                      ", with the class first on each line")};
  return {.source = std::move(source),
          .tally = std::move(values.tally()),
          .rows = format == Format::yolo ? 1 : samples};
}

/// A token may hold spaces where tabs separate the fields.
Words conll_fields(std::string_view line) {
  return words_of(line, max_line_length, line.find('\t') != std::string_view::npos ? "\t" : " ");
}

bool is_span_tag(std::string_view word) {
  static const RE2 tag(R"(O|[BIESLUM][-_]\S+|[BI])", RE2::Latin1);
  return matches(word, tag);
}

/// A token on each line, with its tags after it, and an empty line after each sentence.
class Conll {
 public:
  explicit Conll(const std::vector<std::string>& lines) {
    static const RE2 conllu(R"(\d+([-.]\d+)?(\t[^\t]+){9})", RE2::Latin1);
    const auto last = [](std::string_view line) { return conll_fields(line).back(); };
    is_universal_ = most_lines(lines, [](auto& line) { return matches(line, conllu); });
    has_span_tags_ = most_lines(lines, [&](auto& line) {
      return conll_fields(line).size() > 1 && is_span_tag(last(line));
    });
    const auto first = std::ranges::find_if(lines, has_data);
    width_ = first == lines.end() ? 0 : conll_fields(*first).size();
    std::size_t breaks = 0;
    for (std::size_t index = 2; index < lines.size(); ++index) {
      breaks +=
          lines[index - 1].empty() && has_data(lines[index - 2]) && !lines[index].empty() ? 1U : 0U;
    }
    const bool has_numbered_tags = width_ == 2 && is_number(last(*first));
    const bool has_sentences =
        breaks > 1 && width_ > 1 && most_lines(lines, [&](auto& line) {
          const bool is_csv =
              last(line).size() > 1 && last(line).find_first_of(",;") != std::string_view::npos;
          const Words fields = conll_fields(line);
          const bool is_token = is_word(fields.front()) &&
                                fields.front().find_first_of("./") == std::string_view::npos;
          return fields.size() == width_ && !is_csv &&
                 (is_word(fields.back()) || (has_numbered_tags && is_token));
        });
    // Under a header, the last column need not be the one with the labels.
    const Words top = width_ > 0 ? conll_fields(*first) : Words{};
    const bool has_header =
        std::ranges::any_of(top, [](auto word) { return may_be_label_key(word, {}); });
    is_likely_ = is_universal_ || has_span_tags_ || (has_sentences && !has_header);
  }

  [[nodiscard]] bool is_likely() const { return is_likely_; }

  Reading read(Text& text, std::optional<std::size_t> column, const Options& options) const {
    column = is_universal_ ? column.value_or(conllu_tag_column) : column;
    TextValues values(options, /*is_typed=*/true);
    std::uint64_t sentences = 0;
    bool is_in_sentence = false;
    for_each_line([&] { return text.next(); },
                  [&](const std::string& whole, std::uint64_t number) {
                    if (whole.size() == max_line_length) {
                      throw std::runtime_error(
                          concat("line ", number, " is longer than CoNLL's limit of 64 KiB"));
                    }
                    const std::string_view line = trimmed(whole);
                    if (line.empty()) {
                      is_in_sentence = false;
                    } else if (const Words fields = conll_fields(line);
                               is_token(line, fields, number)) {
                      sentences += std::exchange(is_in_sentence, true) ? 0U : 1U;
                      values.add(tag_of(fields, column), number);
                    }
                    return true;
                  });
    values.settle();
    Source source{.format = Format::conll,
                  .description = concat("CoNLL, with the tag in ",
                                        column ? concat("column ", *column) : "the last column")};
    return {.source = std::move(source), .tally = std::move(values.tally()), .rows = sentences};
  }

 private:
  [[nodiscard]] bool is_token(std::string_view line, const Words& fields,
                              std::uint64_t number) const {
    if (is_universal_) {
      // A range of words, such as 1-2, or an empty node, such as 1.1, has no label of its own.
      return !line.starts_with('#') &&
             (fields.size() != conllu_fields ||
              fields.front().find_first_of("-.") == std::string_view::npos);
    }
    if (line.starts_with("-DOCSTART-") || (number == 1 && (may_be_label_key(fields.back(), {}) ||
                                                           simplified(fields.back()) == "tag"))) {
      return false;
    }
    // "#" and "#hashtag" are also tokens.
    return !line.starts_with('#') ||
           (has_span_tags_ ? is_span_tag(fields.back())
                           : fields.size() == width_ && line.find(" = ") == std::string_view::npos);
  }

  [[nodiscard]] std::string_view tag_of(const Words& fields,
                                        std::optional<std::size_t> column) const {
    if (column) {
      const std::string_view tag = *column <= fields.size() ? fields[*column - 1] : "";
      return is_universal_ && tag == "_" ? "" : trimmed(tag);
    }
    // The token may be a space.
    return fields.size() > 1 || is_span_tag(fields.back()) ? trimmed(fields.back()) : "";
  }

  bool is_universal_ = false;  ///< CoNLL-U.
  bool has_span_tags_ = false;
  bool is_likely_ = false;
  std::size_t width_ = 0;
};

}  // namespace

std::optional<Reading> read_line_format(Text& text, std::string_view extension,
                                        const Options& options) {
  const std::vector<std::string> lines = first_lines(text);
  const auto first = std::ranges::find_if(lines, has_data);
  const auto column = parse_number<std::size_t>(options.column.value_or(""));
  if (first == lines.end() || (options.column && column.value_or(0) == 0)) {
    return std::nullopt;
  }
  if (column.value_or(1) == 1) {
    const Words top = words_of(*first, yolo_box_fields);
    const bool has_header = std::ranges::none_of(top, is_number);
    const bool are_boxes = column && extension == ".txt" && most_lines(lines, is_box_of_any_size);
    if (!has_header && (are_boxes || (most_lines(lines, is_yolo_line) && !ends_in_labels(lines)))) {
      return read_first_words(text, Format::yolo, options);
    }
    if (most_lines(lines, is_libsvm_line)) {
      return read_first_words(text, Format::libsvm, options);
    }
  }
  const Conll conll(lines);
  if (conll.is_likely() || extension.starts_with(".conll") || first->starts_with("-DOCSTART-")) {
    return conll.read(text, column, options);
  }
  return std::nullopt;
}

std::optional<Reading> read_class_list(const Text& text, std::string_view file_name,
                                       const Options& options) {
  static const RE2 usual(R"((.*[-_.])?(classes|class_?names|names)(\.txt)?|_darknet\.labels)",
                         RE2::Latin1);
  static const RE2 possible(R"((labels?|label_?map|tags)\.txt)", RE2::Latin1);
  const bool is_usual = matches(file_name, usual);
  if (!text.sample_is_all() || !(is_usual || matches(file_name, possible))) {
    return std::nullopt;
  }
  std::vector<std::string> lines = first_lines(text, Text::sample_size);
  std::erase(lines, "");
  // A line with a number or a path may be a sample's label.
  const bool may_be_labels = std::ranges::any_of(lines, [](const std::string& line) {
    return std::ranges::any_of(words_of(line), is_number) ||
           line.find_first_of(",;.\t") != std::string::npos;
  });
  const std::size_t distinct = std::set(lines.begin(), lines.end()).size();
  if (lines.empty() || distinct * 10 < lines.size() * 9 || (may_be_labels && !is_usual)) {
    return std::nullopt;
  }
  Source source{.format = Format::class_list,
                .description = concat("a list of ", count_of(lines.size(), "class name"))};
  return Reading{.source = std::move(source),
                 .tally = Tally(options),
                 .class_list = ClassList{std::ssize(lines), {0, std::ssize(lines) - 1}},
                 .needs_yolo = may_be_labels};
}

bool is_list_of_images(const Text& text) {
  static const RE2 path(R"((?i)([^\s,;]*|[^\s,;]*/[^\t,;]*)\.(jpe?g|png|bmp|tiff?|webp)|)",
                        RE2::Latin1);
  const std::vector<std::string> lines = first_lines(text);
  return std::ranges::any_of(lines, has_data) &&
         std::ranges::all_of(lines, [](const std::string& line) { return matches(line, path); });
}

}  // namespace cufault::labels
