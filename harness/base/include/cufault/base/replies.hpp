#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <cufault/base/fields.hpp>

// The framing that a suite's replies and the shim's files share: a greeting, then a message a line.

namespace cufault::protocol {

/// Raised only when an older cufault would misread a reply. New fields and kinds keep the version.
inline constexpr int version = 1;

/// The first line of every reply.
std::string hello();

template <class T, class Fields>
std::string write(const std::string& kind, const T& value, Fields fields) {
  FieldWriter writer(kind);
  fields(writer, value);
  return writer.line();
}

template <class T, class Fields>
T read(const Message& message, Fields fields) {
  const FieldReader reader(message);
  T value{};
  fields(reader, value);
  return value;
}

/// The fields of a message that has only one.
inline auto only(const char* key) {
  return [key](auto& field, auto& value) { field(key, value); };
}

/// Visits the messages after the greeting. A last line without its newline was cut off when
/// the child died, and is ignored.
void for_each_message(std::string_view reply, const std::function<void(const Message&)>& visit);

/// As for_each_message(), for a list of `things`. Throws ProtocolError if its end is missing.
void for_each_listed(std::string_view reply, std::string_view things,
                     const std::function<void(const Message&)>& visit);

}  // namespace cufault::protocol
