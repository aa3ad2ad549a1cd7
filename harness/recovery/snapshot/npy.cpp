#include "snapshot/npy.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <cufault/base/text.hpp>

namespace cufault::recovery {
namespace {

constexpr auto types = std::to_array<std::string_view>(
    {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"});
constexpr std::size_t max_dimensions = 32;  // NumPy's limit before its version 2.
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 60U;

}  // namespace

NpyLayout::NpyLayout(std::string type, std::vector<std::int64_t> shape)
    : type_(std::move(type)), shape_(std::move(shape)) {
  if (std::ranges::count(types, type_) == 0) {
    throw std::invalid_argument(
        concat("a kept buffer's type is '", one_line(type_),
               "', and must be one of: ", join({types.begin(), types.end()}, ", ")));
  }
  if (shape_.size() > max_dimensions) {
    throw std::invalid_argument(concat("a kept buffer has over ", max_dimensions, " dimensions"));
  }
  bytes_ = std::stoull(type_.substr(1));
  for (const std::int64_t extent : shape_) {
    if (extent < 0 || __builtin_mul_overflow(bytes_, extent, &bytes_) || bytes_ > most_bytes) {
      throw std::invalid_argument(
          concat("a kept buffer's extent ", extent, " is negative, or makes it too large"));
    }
  }
}

std::string NpyLayout::header() const {
  std::string text = "{'descr': '<" + type_ + "', 'fortran_order': False, 'shape': (";
  for (const std::int64_t extent : shape_) {
    text += std::to_string(extent) + ", ";
  }
  text += ")}";

  // The magic, version 1.0, the length in two bytes, and text that ends on a multiple of 64.
  std::string header("\x93NUMPY\x01\x00", 8);
  constexpr std::size_t alignment = 64;
  text.append(alignment - 1 - ((header.size() + 2 + text.size()) % alignment), ' ') += '\n';
  header += static_cast<char>(text.size() % 256);
  header += static_cast<char>(text.size() / 256);
  return header + text;
}

}  // namespace cufault::recovery
