#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <cufault/base/text.hpp>

namespace cufault {

/// The text of the first few entries, and then a line that counts the rest and begins with `lead`.
template <class Entries, class Describe>
std::string first_entries(const Entries& entries, std::size_t most, Describe describe_entry,
                          std::string_view lead = "  ") {
  std::string text;
  std::size_t shown = 0;
  for (auto entry = entries.begin(); entry != entries.end() && shown < most; ++entry, ++shown) {
    text += describe_entry(*entry);
  }
  const std::size_t rest = entries.size() - shown;
  return rest == 0 ? text : concat(text, lead, "and ", rest, " more, which --json has\n");
}

}  // namespace cufault
