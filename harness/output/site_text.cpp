#include "site_text.hpp"

#include <algorithm>

#include <cufault/model/error_codes.hpp>
#include <cufault/model/text.hpp>

namespace cufault {

std::string stack_text(const CallSite& site) {
  constexpr std::size_t most = 5;
  // A library's frames, or the interpreter's, say little beside the program's own lines.
  const bool has_source = source_frame(site) != nullptr;
  std::vector<std::string> lines;
  for (const Frame& frame : site.stack) {
    if (lines.size() < most && (has_own_line(frame) || !has_source)) {
      lines.push_back(one_line(describe(frame)));
    }
  }
  return join(lines, "\n");
}

std::vector<Detail> details_of(const SiteResult& result) {
  const int error = result.rule.error;
  return {{"injected", concat(error_name(error), is_sticky(error) ? ", sticky," : "", " from ",
                              result.site.function)},
          {"stack", stack_text(result.site)},
          {"output", last_lines(result.end.output)},
          {"errors", last_lines(result.end.errors)},
          {"replay", result.replay}};
}

}  // namespace cufault
