#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cufault {

/// What a soft check reported. In an expectation, the fields left out match anything, and `claim`
/// matches if the real one contains it.
struct FailedCheck {
  std::string claim{};
  std::optional<std::int64_t> position{};
  std::string value{};  ///< As it is printed: "99", "1.5" or "nan".
  std::optional<std::uint64_t> count{};

  bool operator==(const FailedCheck&) const = default;
};

bool matches(const FailedCheck& expected, const FailedCheck& observed);

/// "soft check `0 <= label < classes` (value 99, position 777, 1 failure)".
std::string describe(const FailedCheck& check);

}  // namespace cufault
