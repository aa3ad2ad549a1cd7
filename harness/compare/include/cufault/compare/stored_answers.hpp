#pragma once

#include <compare>
#include <string>
#include <vector>

namespace cufault {

struct StoredValue {
  std::string name{};
  std::string text{};  ///< With its unit. An error's limit is the case's choice, and is left out.

  auto operator<=>(const StoredValue&) const = default;
};

/// What a case computed, and with what.
struct StoredAnswers {
  bool bug_present = false;
  std::string software{};             ///< "cuBLASLt 13.1.0, ptxas 13.0".
  std::vector<StoredValue> values{};  ///< Sorted by name.

  auto operator<=>(const StoredAnswers&) const = default;
};

}  // namespace cufault
