#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <cufault/ops/view.hpp>

namespace cufault::ops {

/// Checks one argument on the host. Each error is a std::invalid_argument that names the
/// operation and the argument.
class Argument {
 public:
  /// Refuses a bad shape, and a null or misaligned pointer. `view` must outlive this.
  template <class Void>
  Argument(std::string_view operation, std::string_view name, const View<Void>& view)
      : operation_(operation),
        name_(name),
        data_(static_cast<const std::byte*>(view.data)),
        type_(view.type),
        shape_(&view.shape),
        bytes_(usable_bytes()) {}

  // NOLINTBEGIN(modernize-use-nodiscard): they chain, and the last result is dropped.
  const Argument& holds_reals() const;
  const Argument& holds_integers() const;
  const Argument& has_type(Type type) const;
  const Argument& has_rank(std::size_t rank) const;
  const Argument& has_rank_from(std::size_t least) const;
  const Argument& has_shape(const Shape& shape) const;
  const Argument& is_apart_from(const Argument& other) const;
  // NOLINTEND(modernize-use-nodiscard)

  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  [[nodiscard]] std::size_t usable_bytes() const;

  std::string_view operation_;
  std::string_view name_;
  const std::byte* data_;
  Type type_;
  const Shape* shape_;
  std::size_t bytes_;
};

/// Refuses a number that is outside [low, high], or NaN.
void require_between(std::string_view operation, std::string_view name, float value, float low,
                     float high);

}  // namespace cufault::ops
