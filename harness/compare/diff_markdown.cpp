#include <algorithm>
#include <cctype>

#include <cufault/base/text.hpp>
#include <cufault/compare/diff.hpp>
#include <cufault/launcher/tool_output.hpp>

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

/// Admits rows until the page is full, and then counts those that are left out.
struct SizeLimit {
  std::size_t bytes = 0;
  std::size_t left_out = 0;

  bool admits(const std::string& text) {
    bytes += text.size();
    left_out += bytes > max_bytes ? 1U : 0U;
    return left_out == 0;
  }
};

std::string markdown_section(std::span<const Change> changes, SizeLimit& limit) {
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
    if (limit.admits(line + command)) {
      rows += line;
      commands += command;
    }
  }
  return concat("\n### ", section_title(changes), '\n',
                rows.empty() ? "" : table_head(columns({"What", "Old", "New", "Accepted because"})),
                rows, commands.empty() ? "" : "\n```sh\n" + commands + "```\n");
}

}  // namespace

std::string diff_markdown(const Diff& diff) {
  SizeLimit limit;
  std::string page = concat("## ", diff.headline, '\n');
  const auto add_if_room = [&](const std::string& text) { page += limit.admits(text) ? text : ""; };
  page += diff.environment.empty() ? "\nThe environment is the same.\n"
                                   : table_head({"Environment", "Old", "New"});
  for (const auto& [name, before, after] : diff.environment) {
    add_if_room(row({name, before, after}));
  }
  for (const std::string& warning : diff.warnings) {
    add_if_room(concat("\n**Warning:** ", escaped(warning), '\n'));
  }
  for (const auto changes : by_kind(diff.changes)) {
    page += markdown_section(changes, limit);
  }
  if (diff.trace && diff.trace->difference) {
    add_if_room(table_head({"Where they part", ""}));
    for (const auto& [label, text] : details_of(diff.trace->difference->finding)) {
      add_if_room(text.empty() ? "" : row({label, text}));
    }
  }
  if (limit.left_out > 0) {
    page += concat("\nTo fit a comment, this leaves out ", count_of(limit.left_out, "row"),
                   ", which `--json` has.\n");
  }
  return page;
}

}  // namespace cufault
