#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace cufault {

/// A block's or a thread's x, y and z.
using Index3 = std::array<int, 3>;

/// Reads "x,y,z".
std::optional<Index3> parse_index(std::string_view text);

}  // namespace cufault
