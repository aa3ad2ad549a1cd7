#pragma once

#if __cplusplus < 202002L
#error "cufault's cases need C++20: do not set CMAKE_CXX_STANDARD or CMAKE_CUDA_STANDARD below 20"
#endif

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// An enum that appears in records, flags or the protocol has an overload of names_of() beside it,
// which gives its enumerators' names in order.

namespace cufault {

template <class Enum>
concept NamedEnum = requires(Enum value) { names_of(value); };

template <NamedEnum Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto names = names_of(Enum{});
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names.at(index) == name) {
      return static_cast<Enum>(index);
    }
  }
  return std::nullopt;
}

template <NamedEnum Enum>
std::vector<Enum> all_values() {
  std::vector<Enum> values;
  while (values.size() < names_of(Enum{}).size()) {
    values.push_back(static_cast<Enum>(values.size()));
  }
  return values;
}

template <NamedEnum Enum>
std::vector<std::string> all_names() {
  const auto names = names_of(Enum{});
  return {names.begin(), names.end()};
}

}  // namespace cufault
