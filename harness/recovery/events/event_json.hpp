#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include <cufault/recovery/event.hpp>

namespace cufault::recovery {

using Json = nlohmann::ordered_json;

/// "2026-12-26T07:23:11.000250Z".
std::string timestamp(Time time);

/// As timestamp(), without '-' and ':'.
std::string file_timestamp(Time time);

Json json_of(const std::vector<Operation>& operations);
Json json_of(const Failure& failure);

/// Bytes that are not UTF-8 become U+FFFD. An `indent` of -1 gives one line.
std::string json_text(const Json& json, int indent);

/// Reads what to_json() wrote. Throws ProtocolError.
Event parse_event(std::string_view text);

}  // namespace cufault::recovery
