#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <cufault/ops/view.hpp>

namespace cufault::ops {

/// A shape of any rank, seen as (outer, extent, inner) around one of its axes.
struct Axis {
  /// Throws std::invalid_argument if `shape` has no such axis.
  Axis(std::string_view operation, const Shape& shape, int axis);

  std::ptrdiff_t number;  ///< Counted from the first.
  std::int64_t outer;
  std::int64_t extent;
  std::int64_t inner;
};

}  // namespace cufault::ops
