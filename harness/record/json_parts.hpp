#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include <cufault/model/case_info.hpp>
#include <cufault/model/device_assert.hpp>

// What the documents have in common.

namespace cufault {

using Json = nlohmann::ordered_json;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json text_or_null(const std::string& text);

/// Adds `error` (a name, or null) and `code` (its number).
void add_error(Json& object, int code);

Json assertion_json(const std::optional<DeviceAssert>& assertion);
Json expectation_json(const Expectation& expected);
Json source_json(const CaseInfo& info);

/// The document as ASCII text. Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& document);

}  // namespace cufault
