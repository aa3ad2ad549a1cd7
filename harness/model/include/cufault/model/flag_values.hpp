#pragma once

#include <string>
#include <string_view>

#include <cufault/model/names.hpp>
#include <cufault/model/text.hpp>

// Readers of flags' values, which cufault and a suite share so that they refuse in the same words.
// Each throws a Refusal that says what the flag takes.

namespace cufault {

[[noreturn]] void refuse_value(std::string_view flag, std::string_view takes,
                               std::string_view text);

int count_value(std::string_view flag, std::string_view text, int least, int most);

double seconds_value(std::string_view flag, std::string_view text);

template <NamedEnum Enum>
Enum choice_value(std::string_view flag, std::string_view text) {
  const auto value = from_name<Enum>(text);
  if (!value) {
    refuse_value(flag, join(all_names<Enum>(), " or "), text);
  }
  return *value;
}

}  // namespace cufault
