#include "table.hpp"

#include <stdexcept>

#include <cufault/base/text.hpp>

#include "keys.hpp"
#include "readers.hpp"
#include "values.hpp"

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
  ColumnReader(Layout layout, bool is_csv, const Options& options)
      : layout_(std::move(layout)),
        splitter_(layout_.separator, layout_.source.column - 1, layout_.width),
        values_(options, /*is_typed=*/false),
        options_(&options),
        is_csv_(is_csv) {}

  void read(std::string_view text) {
    while (splitter_.take(text)) {
      add(splitter_.row());
    }
  }

  Reading finish() && {
    while (splitter_.finish()) {
      add(splitter_.row());
    }
    values_.settle();
    values_.refuse_lists();
    refuse_if_all_differ();
    refuse_if_a_header_decides();
    const bool dropped_zero = holds_zero_ && zero_is_a_header();
    if (dropped_zero) {
      layout_.source.name = "0";
      layout_.source.header_line = layout_.first_line;
    } else if (holds_zero_) {
      values_.add("0", layout_.first_line);
    }
    Reading reading{.tally = values_.tally(), .dropped_zero = dropped_zero};
    reading.source = {.description = description(), .table = layout_.source};
    reading.rows = reading.tally.counts().total();
    reading.warnings = warnings(reading);
    return reading;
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
    // Whatever follows a label at the start of a line cannot move it.
    const bool may_be_longer =
        layout_.source.column == 1 && (layout_.separator == ' ' || layout_.separator == '\t');
    if (row.filled > layout_.width && !may_be_longer) {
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
    if (first_field_.empty()) {
      first_field_ = field;
    }
    if (layout_.may_have_header && layout_.width == 1 && line == layout_.first_line) {
      holds_zero_ = true;
      return;
    }
    refuse_ambiguous_separator(field, line);
    values_.add(field, line);
  }

  /// pandas heads an unnamed series "0". That is likelier than a class with one sample, on the
  /// first line, where the other classes have many.
  [[nodiscard]] bool zero_is_a_header() {
    const Tally& tally = values_.tally();
    const std::uint64_t used =
        static_cast<std::uint64_t>(tally.classes_used()) + tally.outside().size();
    const std::uint64_t many = is_csv_ && tally.count_of(options_->classes) > 0 ? 2 : 10;
    return used > 1 && tally.count_of(0) == 0 && options_->ignore_index != 0 &&
           tally.counts().total() >= many * used;
  }

  /// Among 0.000 and 2.000, 1.000 means one. Among 0 and 2, it may mean a thousand.
  void refuse_ambiguous_separator(std::string_view field, std::uint64_t line) {
    if (ambiguous_number_.empty() && may_have_thousands_separator(field)) {
      ambiguous_number_ = concat(in_quotes(field), " on line ", line);
    }
    has_plain_integer_ = has_plain_integer_ ||
                         (field.find_first_of(".,") == std::string_view::npos && is_number(field));
    if (has_plain_integer_ && !ambiguous_number_.empty()) {
      throw std::runtime_error(concat("the separator in ", ambiguous_number_,
                                      " may be decimal or may separate thousands; save the labels "
                                      "as plain whole numbers"));
    }
  }

  /// Paths, ids or sentences would pass as class names wherever there are enough classes.
  void refuse_if_all_differ() {
    const Names& names = values_.tally().names();
    if (!layout_.is_named && !names.empty() && names.size() == values_.tally().counts().valid) {
      throw std::runtime_error(
          concat("column ", layout_.source.column, " holds text that never repeats, such as ",
                 in_quotes(first_field_), "; if these are class names, pass --column ",
                 layout_.source.column));
    }
  }

  /// Whether the first line has a name that no other line has, as a header would.
  [[nodiscard]] bool may_start_with_header(const Names& names) const {
    const auto first = names.find(first_field_);
    return !layout_.source.header_line && first != names.end() && first->second.count == 1;
  }

  void refuse_if_a_header_decides() {
    const Names& names = values_.tally().names();
    const auto spellings = std::ranges::count_if(names, [&](const auto& each) {
      return simplified(each.first) == simplified(first_field_);
    });
    if (!layout_.is_named && may_start_with_header(names) && spellings == 1 &&
        std::ssize(names) == options_->classes + 1) {
      throw std::runtime_error(concat(in_quotes(first_field_), " on line ", layout_.first_line,
                                      " may be a header, or one class too many; pass it to "
                                      "--column if it is a header, or else --column ",
                                      layout_.source.column));
    }
  }

  [[nodiscard]] std::string description() const {
    const TableSource& table = layout_.source;
    if (!table.header_line) {
      return concat("column ", table.column, ", without a header");
    }
    return concat("column ", table.column, ", headed ", in_quotes(table.name), " on line ",
                  *table.header_line);
  }

  [[nodiscard]] std::vector<Warning> warnings(const Reading& reading) const {
    std::vector<Warning> warnings;
    if (layout_.title_rows > 0) {
      warnings.push_back(
          {concat("Skipped as a title: ", count_of(layout_.title_rows, "row"), " above line ",
                  layout_.source.header_line.value_or(layout_.first_line), ".")});
    }
    if (may_start_with_header(reading.tally.names())) {
      warnings.push_back({concat("Line ", layout_.first_line, " was read as data. If ",
                                 in_quotes(first_field_), " is a header, pass it to --column.")});
    }
    if (reading.dropped_zero) {
      warnings.push_back({concat("The only 0, on line ", layout_.first_line,
                                 ", was taken for pandas's header of an unnamed column.")});
    } else if (layout_.may_have_header && (layout_.width > 1 || is_csv_ || options_->batch_size)) {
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
  TextValues values_;
  const Options* options_;
  bool is_csv_;  ///< By its name, which pandas's files mostly have.
  Occurrences blanks_;
  Occurrences blanks_since_label_;  ///< Trailing blank rows are not reported.
  Occurrences long_rows_;
  Occurrences short_rows_;
  std::string first_field_;
  bool holds_zero_ = false;  ///< The first line is "0", and has not been counted.
  std::string ambiguous_number_;
  bool has_plain_integer_ = false;
};

}  // namespace

Reading read_table(Text& text, std::string_view extension, const Options& options) {
  ColumnReader reader(find_layout(text.sample(), text.sample_is_all(), options.column),
                      extension == ".csv", options);
  for (std::string_view piece; !(piece = text.next()).empty();) {
    reader.read(piece);
  }
  return std::move(reader).finish();
}

}  // namespace cufault::labels
