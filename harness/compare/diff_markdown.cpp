#include <algorithm>
#include <cctype>

#include <cufault/base/text.hpp>
#include <cufault/compare/output.hpp>

#include "change_text.hpp"

namespace cufault {
namespace {

// GitHub takes 65,536 characters in a comment, and the headings need some.
constexpr std::size_t max_bytes = 60'000;

/// Text that Markdown shows as it is. It escapes only what it must, for those who read the source.
std::string escaped(const std::string& raw) {
  const std::string line = concat(' ', one_line(raw), ' ');
  const auto is_word = [&](std::size_t index) {
    return std::isalnum(static_cast<unsigned char>(line[index])) != 0;
  };
  std::string text;
  for (std::size_t index = 1; index + 1 < line.size(); ++index) {
    const char letter = line[index];
    const bool is_markup =
        std::string_view(R"(\`*[]<>|&~#!$@)").find(letter) != std::string_view::npos;
    const bool may_emphasise = letter == '_' && !(is_word(index - 1) && is_word(index + 1));
    const bool may_link =
        (letter == ':' && line[index + 1] != ' ') || (letter == '.' && text.ends_with("www"));
    if (is_markup || may_emphasise || may_link) {
      text += '\\';
    }
    text += letter;
    if (letter == '@' || (letter == '#' && is_word(index + 1))) {
      text += "&#8203;";  // GitHub links a mention or an issue's number even after a backslash.
    }
  }
  return text;
}

std::string row(const std::vector<std::string>& cells) {
  std::string text = "|";
  for (const std::string& cell : cells) {
    text += concat(' ', escaped(cell), " |");
  }
  return text + '\n';
}

std::string table_head(const std::vector<std::string>& titles) {
  return '\n' + row(titles) + row(std::vector<std::string>(titles.size(), "---"));
}

/// Omits what does not fit, and says how much.
class Page {
 public:
  void add(const std::string& text) { text_ += text; }

  [[nodiscard]] bool reserve(std::size_t bytes) {
    reserved_ += bytes;
    left_out_ += reserved_ > max_bytes ? 1U : 0U;
    return left_out_ == 0;
  }

  void add_if_room(const std::string& text) { add(reserve(text.size()) ? text : ""); }

  [[nodiscard]] std::string finish() const {
    return left_out_ == 0 ? text_
                          : concat(text_, "\nTo fit a comment, this leaves out ",
                                   count_of(left_out_, "row"), ", which `--json` has.\n");
  }

 private:
  std::string text_;
  std::size_t reserved_ = 0;
  std::size_t left_out_ = 0;
};

void add_section(Page& page, std::span<const Change> changes) {
  const bool any_accepted =
      std::ranges::any_of(changes, [](const Change& each) { return each.accepted.has_value(); });
  const auto columns = [&](std::vector<std::string> cells) {
    cells.resize(any_accepted ? 4 : 3);
    return cells;
  };
  std::string rows;
  std::string commands;
  for (const Change& change : changes) {
    const std::string line =
        row(columns({title_of(change), change.before, change.after, change.accepted.value_or("")}));
    // Each line starts with our own word, so none can close the code block.
    const std::string command = change.rerun.empty() ? "" : one_line(change.rerun) + '\n';
    if (page.reserve(line.size() + command.size())) {
      rows += line;
      commands += command;
    }
  }
  page.add(concat("\n### ", section_title(changes), '\n'));
  if (!rows.empty()) {
    page.add(table_head(columns({"What", "Old", "New", "Accepted because"})) + rows);
  }
  if (!commands.empty()) {
    page.add(concat("\n```sh\n", commands, "```\n"));
  }
}

}  // namespace

std::string diff_markdown(const Diff& diff) {
  Page page;
  page.add(concat("## ", diff.headline, '\n'));
  page.add(diff.environment.empty() ? "\nThe environment is the same.\n"
                                    : table_head({"Environment", "Old", "New"}));
  for (const auto& [name, before, after] : diff.environment) {
    page.add_if_room(row({name, before, after}));
  }
  for (const std::string& warning : diff.warnings) {
    page.add_if_room(concat("\n**Warning:** ", escaped(warning), '\n'));
  }
  for (const auto changes : by_kind(diff.changes)) {
    add_section(page, changes);
  }
  return page.finish();
}

}  // namespace cufault
