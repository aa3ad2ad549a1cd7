#pragma once

#include <concepts>
#include <string>

#include <cufault/base/fields.hpp>

namespace cufault {

/// A struct that travels between a tool's two halves: its settings, or an entry of the log. It has
///
///   static constexpr const char* key      a name that no other payload has
///   static void fields(auto& field, auto& self)   which calls field("name", self.member) for each
template <class T>
concept Payload = requires(FieldWriter& writer, const T& value) {
  { T::key } -> std::convertible_to<const char*>;
  T::fields(writer, value);
};

template <Payload T>
Message to_message(const T& value) {
  FieldWriter writer(T::key);
  T::fields(writer, value);
  std::string line = writer.line();
  line.pop_back();
  return decode_message(line);
}

/// Throws ProtocolError.
template <Payload T>
T from_message(const Message& message) {
  const FieldReader reader(message);
  T value{};
  T::fields(reader, value);
  return value;
}

}  // namespace cufault
