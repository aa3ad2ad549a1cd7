#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cufault::ops {

enum class Type { fp32, fp16, bf16, int32, int64 };

std::string_view name_of(Type type);
std::size_t size_of(Type type);

constexpr bool is_integer(Type type) { return type == Type::int32 || type == Type::int64; }

template <class T>
constexpr Type type_of() {
  if constexpr (std::same_as<T, float>) {
    return Type::fp32;
  } else if constexpr (std::same_as<T, __half>) {
    return Type::fp16;
  } else if constexpr (std::same_as<T, __nv_bfloat16>) {
    return Type::bf16;
  } else {
    static_assert(std::signed_integral<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                  "a tensor holds float, __half, __nv_bfloat16, int32_t or int64_t");
    return sizeof(T) == 4 ? Type::int32 : Type::int64;
  }
}

/// Calls `action` with a value of the C++ type that `type`, which is no integer, stands for.
template <class Action>
void with_real_type(Type type, Action action) {
  if (type == Type::fp32) {
    action(float{});
  } else if (type == Type::fp16) {
    action(__half{});
  } else {
    action(__nv_bfloat16{});
  }
}

/// As with_real_type(), for any type.
template <class Action>
void with_type(Type type, Action action) {
  if (type == Type::int32) {
    action(std::int32_t{});
  } else if (type == Type::int64) {
    action(std::int64_t{});
  } else {
    with_real_type(type, action);
  }
}

/// The extents, outermost first. A scalar has none.
using Shape = std::vector<std::int64_t>;

/// The number of elements. Throws std::invalid_argument if an extent is negative, or if those that
/// are not 0 multiply to more than 2^56.
std::int64_t count_of(const Shape& shape);

/// "(3, 2)".
std::string to_string(const Shape& shape);

/// A dense, row-major array in device memory that someone else owns.
template <class Void>
struct View {
  View(Void* first, Type element, Shape extents)
      : data(first), type(element), shape(std::move(extents)) {}

  template <class T>
    requires std::convertible_to<T*, Void*>
  View(T* first, Shape extents) : View(first, type_of<std::remove_cv_t<T>>(), std::move(extents)) {}

  /// An Output can be read as an Input.
  template <class Other>
    requires std::convertible_to<Other*, Void*>
  View(const View<Other>& other) : View(other.data, other.type, other.shape) {}

  [[nodiscard]] std::int64_t count() const { return count_of(shape); }
  [[nodiscard]] std::size_t bytes() const {
    return static_cast<std::size_t>(count()) * size_of(type);
  }

  Void* data;
  Type type;
  Shape shape;
};

using Input = View<const void>;
using Output = View<void>;

}  // namespace cufault::ops
