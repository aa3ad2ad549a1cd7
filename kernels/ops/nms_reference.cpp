#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include <cufault/ops/nms.hpp>

#include "reference.hpp"

namespace cufault::ops::reference {
namespace {

struct Box {
  double x1;
  double y1;
  double x2;
  double y2;

  [[nodiscard]] double area() const { return (x2 - x1) * (y2 - y1); }
  [[nodiscard]] bool is_sound() const { return x1 <= x2 && y1 <= y2 && area() <= FLT_MAX / 2; }
};

double intersection_over_union(const Box& one, const Box& other) {
  const double width = std::min(one.x2, other.x2) - std::max(one.x1, other.x1);
  const double height = std::min(one.y2, other.y2) - std::max(one.y1, other.y1);
  const double shared = width * height;
  return width > 0 && height > 0 ? shared / (one.area() + other.area() - shared) : 0;
}

}  // namespace

HostTensor nms(const HostTensor& boxes, const HostTensor& scores, double threshold) {
  require_shape("nms", "scores", scores, {std::ssize(scores.values)});
  require_shape("nms", "boxes", boxes, {std::ssize(scores.values), 4});
  const auto box_at = [&](std::size_t index) {
    const double* const corners = &boxes.values[4 * index];
    return Box{corners[0], corners[1], corners[2], corners[3]};
  };
  std::vector<std::size_t> order(scores.values.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::any_of(order, [&](std::size_t index) {
        return !box_at(index).is_sound() || std::isnan(scores.values[index]);
      })) {
    return filled(scores.shape, spoiled_index);
  }

  HostTensor result = filled(scores.shape, -1);
  std::ranges::sort(order, {},
                    [&](std::size_t index) { return std::pair(-scores.values[index], index); });
  std::vector<Box> kept;
  for (const std::size_t index : order) {
    const Box box = box_at(index);
    if (std::ranges::none_of(kept, [&](const Box& better) {
          return intersection_over_union(box, better) > threshold;
        })) {
      result.values[kept.size()] = static_cast<double>(index);
      kept.push_back(box);
    }
  }
  return result;
}

}  // namespace cufault::ops::reference
