#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

// Reading JSON that anyone may have written. Everything here throws std::runtime_error with the
// cause, which does not name the file.

namespace cufault {

/// Parses `text`, within limits of depth and size. Members named in `unwanted` are checked and then
/// dropped, which saves most of the time and memory that a record takes.
nlohmann::json parse_json(std::string_view text, std::span<const std::string_view> unwanted = {});

/// A value that knows its path, so that an error can name it. It must not outlive the
/// document. An absent member and a null member are the same: each reads as an empty object or
/// array.
class JsonView {
 public:
  explicit JsonView(const nlohmann::json& document) : value_(&document) {}

  [[nodiscard]] bool present() const { return value_ != nullptr && !value_->is_null(); }

  /// A member of an object. The view must not outlive this one, nor `name`.
  [[nodiscard]] JsonView operator[](std::string_view name) const&;
  JsonView operator[](std::string_view name) const&& = delete;

  /// The views must not outlive this one.
  [[nodiscard]] std::vector<JsonView> elements() const&;
  [[nodiscard]] std::vector<JsonView> elements() const&& = delete;

  [[nodiscard]] std::vector<std::string> member_names() const;

  void require() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<std::string> texts() const;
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

  JsonView(const nlohmann::json* value, const JsonView* parent, std::string_view name,
           std::size_t index)
      : value_(value), parent_(parent), name_(name), index_(index) {}

  [[nodiscard]] const nlohmann::json& as(Test is_right_kind, std::string_view kind) const;

  const nlohmann::json* value_;
  const JsonView* parent_ = nullptr;
  std::string_view name_;  // Empty for an element, which has an index.
  std::size_t index_ = 0;
};

}  // namespace cufault
