#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>
#include <cufault/base/text.hpp>

// Readers of flags' values, which cufault and a suite share so that they refuse in the same words.
// Each throws a CommandError that says what the flag takes.

namespace cufault {

[[noreturn]] void refuse_value(std::string_view flag, std::string_view takes,
                               std::string_view text);

/// "a, b or c".
std::string one_of(std::vector<std::string> choices);

int count_value(std::string_view flag, std::string_view text, int least, int most);

/// From 0 to a million, with or without a fraction.
double amount_value(std::string_view flag, std::string_view text);

double seconds_value(std::string_view flag, std::string_view text);

/// An index or a UUID. Whether there is such a GPU is not looked at.
std::string device_value(std::string_view flag, std::string_view text);

/// Whole numbers with dots between them.
std::string driver_version_value(std::string_view flag, std::string_view text);

template <NamedEnum Enum>
Enum choice_value(std::string_view flag, std::string_view text) {
  const auto value = from_name<Enum>(text);
  if (!value) {
    refuse_value(flag, one_of(all_names<Enum>()), text);
  }
  return *value;
}

}  // namespace cufault
