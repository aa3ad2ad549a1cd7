#pragma once

#include <limits>
#include <stdexcept>
#include <string>

#include <cufault/ops/tensor.hpp>

// What the references share. For bad values, each gives what its kernel does with soft checks.

namespace cufault::ops::reference {

inline constexpr double poison = std::numeric_limits<double>::quiet_NaN();

inline bool is_index(double value, std::int64_t extent) {
  return value >= 0 && value < static_cast<double>(extent);
}

inline HostTensor filled(const Shape& shape, double value) {
  std::vector<double> values(static_cast<std::size_t>(count_of(shape)), value);
  return {shape, std::move(values)};
}

inline void require(bool holds, const std::string& complaint) {
  if (!holds) {
    throw std::invalid_argument("reference::" + complaint);
  }
}

inline void require_shape(const std::string& operation, const std::string& name,
                          const HostTensor& tensor, const Shape& shape) {
  require(tensor.shape == shape && std::ssize(tensor.values) == count_of(shape),
          operation + ": `" + name + "` must have the shape " + to_string(shape) +
              ", and as many values");
}

}  // namespace cufault::ops::reference
