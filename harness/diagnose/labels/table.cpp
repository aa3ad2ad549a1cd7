#include "table.hpp"

#include <stdexcept>

#include <cufault/base/text.hpp>

namespace cufault::labels {
namespace {

/// How often something occurred, and on which line first.
struct Occurrences {
  std::uint64_t count = 0;
  std::uint64_t first_line = 0;

  void add(std::uint64_t line, std::uint64_t times = 1) {
    first_line = count == 0 ? line : first_line;
    count += times;
  }
};

/// Takes the label from each row, and refuses a row in which the label's field is ambiguous.
class ColumnReader {
 public:
  ColumnReader(Layout layout, Tally& tally)
      : layout_(std::move(layout)),
        splitter_(layout_.separator, layout_.source.column - 1),
        tally_(&tally) {}

  void read(std::string_view text) {
    while (splitter_.take(text)) {
      add(splitter_.row());
    }
  }

  ReadResult finish() {
    if (splitter_.finish()) {
      add(splitter_.row());
    }
    refuse_if_names();
    return {.source = layout_.source, .rows = tally_->counts().total(), .warnings = warnings()};
  }

 private:
  void add(const Row& row) {
    if (row.broken_quote) {
      throw std::runtime_error(concat("a quote in the row on line ", row.line,
                                      " is not closed, and would swallow the rows after it"));
    }
    if (row.line < layout_.first_line) {
      return;
    }
    if (row.is_blank()) {
      blanks_since_label_.add(row.line);
      return;
    }
    if (row.filled > layout_.width) {
      throw std::runtime_error(concat("line ", row.line, " has ", row.filled,
                                      " fields where the table has ", layout_.width,
                                      "; a field that holds the separator needs quotes"));
    }
    blanks_.add(blanks_since_label_.first_line, blanks_since_label_.count);
    blanks_since_label_ = {};
    long_rows_.add(row.line, row.spans_lines ? 1 : 0);
    short_rows_.add(row.line, row.width < layout_.width ? 1 : 0);
    add_field(row.fields.empty() ? "" : trimmed(row.fields.front()), row.kept_line);
  }

  void add_field(std::string_view field, std::uint64_t line) {
    const Label label = parse_label(field);
    const bool is_text = label.kind == Label::Kind::text;
    if (is_text && words_.count == 0) {
      first_word_ = field;
    }
    words_.add(line, is_text ? 1 : 0);
    const bool is_number = !is_text && label.kind != Label::Kind::missing;
    if (is_number) {
      refuse_ambiguous_separator(field, line);
    }
    if (!tally_->add(label) && tally_->is_among_first(line)) {
      tally_->record({line, is_number ? std::string(field) : in_quotes(field)});
    }
  }

  /// Among 0.000 and 2.000, 1.000 means one. Among 0 and 2, it may mean a thousand.
  void refuse_ambiguous_separator(std::string_view field, std::uint64_t line) {
    if (ambiguous_number_.empty() && may_have_thousands_separator(field)) {
      ambiguous_number_ = concat(in_quotes(field), " on line ", line);
    }
    has_plain_integer_ = has_plain_integer_ || field.find_first_of(".,") == std::string_view::npos;
    if (has_plain_integer_ && !ambiguous_number_.empty()) {
      throw std::runtime_error(concat("the separator in ", ambiguous_number_,
                                      " may be decimal or may separate thousands; save the labels "
                                      "as plain whole numbers"));
    }
  }

  void refuse_if_names() const {
    const Counts& counts = tally_->counts();
    const std::uint64_t numbers = counts.total() - counts.missing - words_.count;
    if (words_.count > numbers) {
      throw std::runtime_error(
          concat("column ", layout_.source.column, " holds names, such as ", in_quotes(first_word_),
                 " on line ", words_.first_line, ", and ",
                 numbers == 0 ? "no class numbers" : concat("only ", count_of(numbers, "number")),
                 "; check the numbers that training maps them to",
                 layout_.width > 1 ? ", or choose another --column" : ""));
    }
  }

  [[nodiscard]] std::vector<Warning> warnings() const {
    std::vector<Warning> warnings;
    if (layout_.title_rows > 0) {
      warnings.push_back(
          {concat("Skipped as a title: ", count_of(layout_.title_rows, "row"), " above line ",
                  layout_.source.header_line.value_or(layout_.first_line), ".")});
    }
    if (layout_.may_have_header) {
      warnings.push_back(
          {concat("Line ", layout_.first_line,
                  " was read as data, but may be pandas's header for unnamed columns.")});
    }
    const auto warn = [&](std::string_view what, const Occurrences& rows) {
      if (rows.count > 0) {
        warnings.push_back({concat(what, ": ", count_of(rows.count, "row"), ", the first on line ",
                                   rows.first_line, ".")});
      }
    };
    warn("Skipped as empty", blanks_);
    warn("Continued on another line, inside quotes", long_rows_);
    warn("Too few fields", short_rows_);
    return warnings;
  }

  Layout layout_;
  RowSplitter splitter_;
  Tally* tally_;
  Occurrences blanks_;
  Occurrences blanks_since_label_;  ///< Trailing blank rows are not reported.
  Occurrences long_rows_;
  Occurrences short_rows_;
  Occurrences words_;
  std::string first_word_;
  std::string ambiguous_number_;
  bool has_plain_integer_ = false;
};

}  // namespace

ReadResult read_table(InputFile& file, const std::optional<std::string>& column, Tally& tally) {
  TextInput input(file);
  std::string start;
  for (std::string_view piece;
       start.size() <= layout_sample_size && !(piece = input.next()).empty();) {
    start += piece;
  }
  // The same bytes decide the layout, however a pipe cut them up.
  const std::string_view sample = std::string_view(start).substr(0, layout_sample_size);
  if (sample.find('\0') != std::string_view::npos) {
    throw std::runtime_error(
        "it has NUL bytes, so it is binary, or UTF-16 without a byte order mark, or UTF-32; save "
        "it as UTF-8 or .npy");
  }

  ColumnReader reader(find_layout(sample, sample.size() == start.size(), column), tally);
  reader.read(start);
  for (std::string_view piece; !(piece = input.next()).empty();) {
    reader.read(piece);
  }
  if (input.is_damaged()) {
    throw std::runtime_error("it starts as UTF-16, but is truncated or damaged");
  }
  return reader.finish();
}

}  // namespace cufault::labels
