#include <fmt/core.h>

#include <cufault/base/text.hpp>
#include <cufault/compare/output.hpp>

#include "change_text.hpp"

namespace cufault {

std::string diff_text(const Diff& diff) {
  std::string text = diff.headline + "\n\n";
  text += diff.environment.empty() ? "The environment is the same.\n" : "Environment\n";
  const auto shown = [](const std::string& value) { return value.empty() ? "-" : one_line(value); };
  for (const auto& [name, before, after] : diff.environment) {
    text += fmt::format("  {:<18}  {} -> {}\n", one_line(name), shown(before), shown(after));
  }
  text += warnings_text(diff.warnings);
  for (const auto changes : by_kind(diff.changes)) {
    text += concat('\n', section_title(changes), '\n');
    for (const Change& change : changes) {
      text += change_text(title_of(change), change);
    }
  }
  return text;
}

}  // namespace cufault
