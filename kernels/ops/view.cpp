#include <algorithm>
#include <array>
#include <stdexcept>

#include <cufault/ops/view.hpp>

namespace cufault::ops {

std::string_view name_of(Type type) {
  constexpr auto names =
      std::to_array<std::string_view>({"fp32", "fp16", "bf16", "int32", "int64"});
  return names.at(static_cast<std::size_t>(type));
}

std::size_t size_of(Type type) {
  std::size_t size = 0;
  with_type(type, [&](auto value) { size = sizeof value; });
  return size;
}

std::int64_t count_of(const Shape& shape) {
  // Low enough that a count of bytes cannot overflow either.
  constexpr std::int64_t most = std::int64_t{1} << 56U;
  std::int64_t product = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0 || extent > most / product) {
      throw std::invalid_argument("the shape " + to_string(shape) +
                                  (extent < 0 ? " has a negative extent" : " is larger than 2^56"));
    }
    product *= std::max<std::int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : product;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::int64_t extent : shape) {
    text += (text.empty() ? "" : ", ") + std::to_string(extent);
  }
  return "(" + text + ")";
}

}  // namespace cufault::ops
