#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/names.hpp>
#include <cufault/base/text.hpp>

// Parsers of flag values, which cufault and a suite share so that their error messages agree.
// Each throws a CommandError that says what the flag takes.

namespace cufault {

[[noreturn]] void refuse_value(std::string_view flag, std::string_view takes,
                               std::string_view text);

/// "a, b or c".
std::string one_of(std::vector<std::string> choices);

int count_value(std::string_view flag, std::string_view text, int min, int max);

/// From 0 to a million, with or without a fraction.
double amount_value(std::string_view flag, std::string_view text);

double seconds_value(std::string_view flag, std::string_view text);

/// An index or a UUID. It does not check that the GPU exists.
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
