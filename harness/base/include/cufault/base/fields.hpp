#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <cufault/base/index3.hpp>
#include <cufault/base/message.hpp>
#include <cufault/base/names.hpp>
#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

// Moves a struct's members into and out of a Message. A struct lists its members once, by calling
// `field("key", member)` for each, and is handed either a FieldWriter or a FieldReader.

namespace cufault {

template <class T>
std::string to_field(const T& value) {
  if constexpr (NamedEnum<T>) {
    return std::string(name_of(value));
  } else if constexpr (std::same_as<T, Index3>) {
    return concat(value[0], ',', value[1], ',', value[2]);
  } else {
    return concat(value);
  }
}

template <class T>
std::optional<T> from_field(const std::string& text) {
  if constexpr (NamedEnum<T>) {
    return from_name<T>(text);
  } else if constexpr (std::same_as<T, Index3>) {
    return parse_index(text);
  } else if constexpr (std::same_as<T, bool>) {
    return text == "0" || text == "1" ? std::optional(text == "1") : std::nullopt;
  } else if constexpr (std::integral<T>) {
    return parse_number<T>(text);
  } else {
    return text;
  }
}

class FieldWriter {
 public:
  explicit FieldWriter(std::string kind) : message_{.kind = std::move(kind)} {}

  template <class T>
  void operator()(const std::string& key, const T& value) {
    message_.fields.emplace_back(key, to_field(value));
  }

  template <class T>
  void operator()(const std::string& key, const std::optional<T>& value) {
    if (value) {
      (*this)(key, *value);
    }
  }

  template <class T>
  void operator()(const std::string& key, const std::vector<T>& values) {
    for (const T& value : values) {
      (*this)(key, value);
    }
  }

  template <class Name>
  void operator()(const std::string& key, const std::map<Name, std::string>& entries) {
    for (const auto& [name, value] : entries) {
      (*this)(key, concat(name, '=', value));
    }
  }

  [[nodiscard]] std::string line() const { return encode(message_); }

 private:
  Message message_;
};

/// A member whose key is absent keeps its value, and a key that no member asks for is ignored.
/// That lets either side be newer than the other.
class FieldReader {
 public:
  explicit FieldReader(const Message& message) : message_(&message) {}

  template <class T>
  void operator()(const std::string& key, T& member) const {
    for (const auto& [name, text] : message_->fields) {
      if (name == key) {
        store(key, text, member);
      }
    }
  }

 private:
  template <class T>
  void store(const std::string& key, const std::string& text, T& member) const {
    const std::optional<T> value = from_field<T>(text);
    if (!value) {
      throw ProtocolError(concat("a '", message_->kind, "' message has a bad '", key, "'"));
    }
    member = *value;
  }

  template <class T>
  void store(const std::string& key, const std::string& text, std::optional<T>& member) const {
    store(key, text, member.emplace());
  }

  template <class T>
  void store(const std::string& key, const std::string& text, std::vector<T>& member) const {
    store(key, text, member.emplace_back());
  }

  template <class Name>
  void store(const std::string& key, const std::string& text,
             std::map<Name, std::string>& member) const {
    const std::size_t equals = text.find('=');
    Name name{};
    store(key, text.substr(0, equals), name);
    member[name] = equals == std::string::npos ? "" : text.substr(equals + 1);
  }

  const Message* message_;
};

}  // namespace cufault
