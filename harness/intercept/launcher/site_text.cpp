#include <cufault/base/text.hpp>
#include <cufault/launcher/site_text.hpp>

namespace cufault {

std::string stack_text(const CallSite& site) {
  constexpr std::size_t max_lines = 5;
  // A library's frames, or the interpreter's, say little beside the program's own lines.
  const bool has_source = source_frame(site) != nullptr;
  std::vector<std::string> lines;
  for (const Frame& frame : site.stack) {
    if (lines.size() < max_lines && (has_own_line(frame) || !has_source)) {
      lines.push_back(one_line(describe(frame)));
    }
  }
  return join(lines, "\n");
}

}  // namespace cufault
