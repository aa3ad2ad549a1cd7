#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <cufault/base/index3.hpp>

namespace cufault {

/// What a failed device assert printed. In an expectation, the fields left out match anything, and
/// text matches if the real text contains it.
struct DeviceAssert {
  std::string condition{};
  std::string kernel{};  ///< The function that holds the assert; older formats leave it out.
  std::string file{};
  std::optional<int> line{};
  std::optional<Index3> block{};
  std::optional<Index3> thread{};

  bool operator==(const DeviceAssert&) const = default;
};

/// Reads one line of a process's output, if it is a failed device assert.
std::optional<DeviceAssert> parse_device_assert(std::string_view line);

bool matches(const DeviceAssert& expected, const DeviceAssert& observed);

/// "`label < classes` in loss(...) at loss.cu:12, block [0,0,0], thread [9,0,0]".
std::string describe(const DeviceAssert& assertion);

}  // namespace cufault
