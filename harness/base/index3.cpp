
#include <cufault/base/index3.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

namespace cufault {

std::optional<Index3> parse_index(std::string_view text) {
  const auto x = parse_number(take_until(text, ",").value_or(""));
  const auto y = parse_number(take_until(text, ",").value_or(""));
  const auto z = parse_number(text);
  return x && y && z ? std::optional(Index3{*x, *y, *z}) : std::nullopt;
}

}  // namespace cufault
