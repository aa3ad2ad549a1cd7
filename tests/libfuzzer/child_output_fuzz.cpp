// Text that other programs print: device asserts and functions' names.

#include <cufault/base/function_name.hpp>
#include <cufault/base/text.hpp>
#include <cufault/model/output_digest.hpp>

#include "fuzz.hpp"

using namespace cufault;

namespace {

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

OutputDigest digest_in_pieces(std::string_view output, std::size_t piece_size) {
  OutputDigester digester;
  for (std::size_t start = 0; start < output.size(); start += piece_size) {
    digester.feed(output.substr(start, piece_size));
  }
  return std::move(digester).finish();
}

void check_digest(std::string_view output) {
  const OutputDigest whole = digest_in_pieces(output, output.size());
  CUFAULT_INVARIANT(whole.bytes == output.size());
  CUFAULT_INVARIANT(whole.tail.size() <= OutputDigester::tail_bytes);
  CUFAULT_INVARIANT(whole.driver_log.size() <= OutputDigester::driver_lines);

  // Where a pipe cuts the output matters only to a line that is too long to be kept.
  if (output.size() <= OutputDigester::max_line_bytes) {
    const OutputDigest cut = digest_in_pieces(output, 7);
    CUFAULT_INVARIANT(cut.assertion == whole.assertion && cut.driver_log == whole.driver_log &&
                      cut.tail == whole.tail);
  }
}

void check_assert(const std::string& line) {
  if (const auto assertion = parse_device_assert(line)) {
    CUFAULT_INVARIANT(assertion->line && assertion->block && assertion->thread);
    CUFAULT_INVARIANT(line.starts_with(assertion->file + ':') && holds(line, assertion->kernel));
    CUFAULT_INVARIANT(holds(line, concat('`', assertion->condition, "` failed")));
    CUFAULT_INVARIANT(matches(*assertion, *assertion));
  }
}

}  // namespace

CUFAULT_FUZZ(child_output) {
  check_digest(bytes);
  for (const std::string& line : split(bytes, '\n')) {
    check_assert(line);
    const std::string name = bare_name(line);
    CUFAULT_INVARIANT(holds(line, name) && !holds(name, "::"));
    CUFAULT_INVARIANT(names_function("*", line));
  }
}
