#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include <cufault/base/text.hpp>

// Reading JSON that anyone may have written. Everything here throws std::runtime_error with the
// cause, which does not name the file.

namespace cufault {

struct JsonFilter {
  /// Members that are checked and then dropped, which saves most of the time and memory that a
  /// record takes.
  std::span<const std::string_view> unwanted{};
  /// Takes each text in the document's own member `operations`, of which there may be any number.
  std::function<void(std::string_view)> on_operation{};
};

/// Parses a text within limits of depth and size. Its last piece is empty.
nlohmann::json parse_json(const std::function<std::string_view()>& next_piece,
                          const JsonFilter& filter);

nlohmann::json parse_json(std::string_view text);

/// A value that knows its path, so that an error can name it. It must not outlive the
/// document. An absent member and a null member are the same: each reads as an empty object or
/// array.
class JsonView {
 public:
  explicit JsonView(const nlohmann::json& value, std::string path = "")
      : value_(&value), path_(std::move(path)) {}

  [[nodiscard]] bool present() const { return !value_->is_null(); }

  /// A member of an object.
  [[nodiscard]] JsonView operator[](const std::string& name) const;

  /// `read` of each element of an array.
  [[nodiscard]] auto map(auto read) const {
    std::vector<std::decay_t<decltype(std::invoke(read, *this))>> values;
    if (present()) {
      for (const nlohmann::json& element : as(&nlohmann::json::is_array, "a list")) {
        values.push_back(
            std::invoke(read, JsonView(element, concat(path_, '[', values.size(), ']'))));
      }
    }
    return values;
  }

  [[nodiscard]] auto elements() const { return map(std::identity()); }

  /// `read` of this value, if it is present.
  [[nodiscard]] auto if_present(auto read) const {
    return present() ? std::optional(std::invoke(read, *this)) : std::nullopt;
  }

  [[nodiscard]] std::vector<std::string> member_names() const;

  /// This value, which must be present.
  [[nodiscard]] JsonView required() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] int integer() const;
  [[nodiscard]] double number() const;

  /// Empty if it is absent.
  [[nodiscard]] std::string text_or_empty() const { return present() ? text() : ""; }

  /// Text as it is, and a flag or a number as JSON spells it.
  [[nodiscard]] std::string scalar() const;

  /// "results[3].verdict" + " is not text".
  [[noreturn]] void reject(std::string_view cause) const;

 private:
  using Test = bool (nlohmann::json::*)() const noexcept;

  [[nodiscard]] const nlohmann::json& as(Test is_right_kind, std::string_view kind) const;

  const nlohmann::json* value_;
  std::string path_;
};

}  // namespace cufault
