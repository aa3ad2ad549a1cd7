#include <algorithm>

#include <cufault/base/text.hpp>
#include <cufault/model/output_digest.hpp>

namespace cufault {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view assert_marker = "] Assertion `";
constexpr std::string_view driver_marker = "][CUDA][";

/// Visits the lines that hold `marker` until `visit` returns false. It searches for the marker, not
/// for line ends, so a flood of short lines costs no more than one long one.
template <class Visit>
void visit_lines_with(std::string_view marker, std::string_view text, Visit visit) {
  for (std::size_t found = text.find(marker); found != npos;) {
    const std::size_t start = text.rfind('\n', found) + 1;  // npos + 1 is 0.
    const std::size_t end = std::min(text.find('\n', found), text.size());
    if (!visit(text.substr(start, std::min(end - start, OutputDigester::max_line_bytes)))) {
      return;
    }
    found = text.find(marker, end);
  }
}

}  // namespace

void OutputDigester::feed(std::string_view chunk) {
  digest_.bytes += chunk.size();
  digest_.tail += chunk;
  keep_last(digest_.tail, tail_bytes);

  open_line_ += chunk;
  const std::size_t closed = open_line_.rfind('\n') + 1;
  scan(std::string_view(open_line_).substr(0, closed));
  open_line_.erase(0, closed);
  keep_last(open_line_, max_line_bytes);
}

OutputDigest OutputDigester::finish() && {
  scan(open_line_);
  std::vector<std::string> lines = split(digest_.tail, '\n');
  if (digest_.bytes > tail_bytes && lines.size() > 1) {
    lines.erase(lines.begin());  // It has lost its start.
  }
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with('[') && line.find(driver_marker) != npos;
  });
  digest_.tail = join(lines, "\n");
  return std::move(digest_);
}

void OutputDigester::scan(std::string_view lines) {
  if (!digest_.assertion) {
    visit_lines_with(assert_marker, lines, [&](std::string_view line) {
      digest_.assertion = parse_device_assert(line);
      return !digest_.assertion;
    });
  }
  if (digest_.driver_log.size() < driver_lines) {
    visit_lines_with(driver_marker, lines, [&](std::string_view line) {
      // The time and the thread id that lead the line differ from run to run.
      digest_.driver_log.emplace_back(line.substr(line.find(driver_marker) + 1));
      return digest_.driver_log.size() < driver_lines;
    });
  }
}

}  // namespace cufault
