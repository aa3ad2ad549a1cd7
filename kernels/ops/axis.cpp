#include "axis.hpp"

#include <stdexcept>
#include <string>

#include <cufault/ops/gather.hpp>

namespace cufault::ops {

Axis::Axis(std::string_view operation, const Shape& shape, int axis)
    : number(axis < 0 ? axis + std::ssize(shape) : axis) {
  if (number < 0 || number >= std::ssize(shape)) {
    throw std::invalid_argument(std::string(operation) + ": `axis` is " + std::to_string(axis) +
                                ", but the shape " + to_string(shape) + " has no such axis");
  }
  const auto place = shape.begin() + number;
  outer = count_of({shape.begin(), place});
  extent = *place;
  inner = count_of({place + 1, shape.end()});
}

Shape gathered_shape(const Shape& data, const Shape& indices, int axis) {
  Shape shape = data;
  const auto place = shape.erase(shape.begin() + Axis("gather", data, axis).number);
  shape.insert(place, indices.begin(), indices.end());
  return shape;
}

}  // namespace cufault::ops
