#pragma once

#include <cmath>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include <cufault/base/names.hpp>

// How every document spells its values. A target that includes this links nlohmann/json itself.

namespace cufault {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <NamedEnum Enum>
Json name_or_null(const std::optional<Enum>& value) {
  return value ? Json(name_of(*value)) : Json();
}

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) {
    array.push_back(convert(item));
  }
  return array;
}

inline double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// The document as ASCII text. Bytes that are not UTF-8 become U+FFFD.
inline std::string dump(const Json& document) {
  return document.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace cufault
