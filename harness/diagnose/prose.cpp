#include "prose.hpp"

#include <cufault/base/text.hpp>

namespace cufault {

std::string as_paragraph(std::string_view text, std::size_t width) {
  std::string paragraph;
  std::size_t line_start = 0;
  for (const std::string& word : split(one_line(text), ' ')) {
    if (!paragraph.empty()) {
      const bool fits = paragraph.size() - line_start + 1 + word.size() <= width;
      paragraph += fits ? ' ' : '\n';
      line_start = fits ? line_start : paragraph.size();
    }
    paragraph += word;
  }
  return paragraph;
}

std::string commands_to_run(const std::vector<std::string>& cases) {
  const std::string command = "cufault run ";
  return cases.empty() ? "" : command + join(cases, "\n" + command);
}

}  // namespace cufault
