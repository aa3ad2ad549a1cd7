#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/device_assert.hpp>

namespace cufault {
namespace {

constexpr auto npos = std::string_view::npos;

/// Splits "FILE:LINE: KERNEL: ". File and kernel may both hold colons, so the line is the first
/// number that stands between ":" and ": ".
bool parse_place(std::string_view place, DeviceAssert& assertion) {
  for (std::size_t colon = place.find(':'); colon != npos; colon = place.find(':', colon + 1)) {
    std::string_view rest = place.substr(colon + 1);
    assertion.line = parse_number(take_until(rest, ": ").value_or(""));
    if (assertion.line) {
      assertion.file = place.substr(0, colon);
      assertion.kernel = rest.ends_with(": ") ? rest.substr(0, rest.size() - 2) : rest;
      return true;
    }
  }
  return false;
}

bool contains(const std::string& text, const std::string& part) { return text.find(part) != npos; }

std::string describe(const Index3& index) {
  return concat('[', index[0], ',', index[1], ',', index[2], ']');
}

}  // namespace

std::optional<DeviceAssert> parse_device_assert(std::string_view line) {
  const auto place = take_until(line, "block: [");
  const auto block = take_until(line, "], thread: [");
  const auto thread = take_until(line, "] Assertion `");
  const std::size_t condition_end = line.rfind("` failed");
  if (!place || !block || !thread || condition_end == npos) {
    return std::nullopt;
  }
  DeviceAssert assertion{.condition = std::string(line.substr(0, condition_end)),
                         .block = parse_index(*block),
                         .thread = parse_index(*thread)};
  if (!assertion.block || !assertion.thread || !parse_place(*place, assertion)) {
    return std::nullopt;
  }
  return assertion;
}

bool matches(const DeviceAssert& expected, const DeviceAssert& observed) {
  return contains(observed.condition, expected.condition) &&
         contains(observed.kernel, expected.kernel) && contains(observed.file, expected.file) &&
         (!expected.line || expected.line == observed.line) &&
         (!expected.block || expected.block == observed.block) &&
         (!expected.thread || expected.thread == observed.thread);
}

std::string describe(const DeviceAssert& assertion) {
  std::string text = assertion.condition.empty() ? "any" : concat('`', assertion.condition, '`');
  if (!assertion.kernel.empty()) {
    text += concat(" in ", assertion.kernel);
  }
  if (!assertion.file.empty()) {
    text += concat(" at ", assertion.file);
  }
  if (assertion.line) {
    text += concat(assertion.file.empty() ? " at line " : ":", *assertion.line);
  }
  if (assertion.block) {
    text += concat(", block ", describe(*assertion.block));
  }
  if (assertion.thread) {
    text += concat(", thread ", describe(*assertion.thread));
  }
  return text;
}

}  // namespace cufault
