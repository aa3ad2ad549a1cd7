#pragma once

#include <algorithm>
#include <cstdint>

#include "../axis.hpp"
#include "divisor.hpp"
#include "grid.cuh"

namespace cufault::ops {

// Small blocks keep the accesses that are in flight close together, which memory rewards.
inline constexpr int slice_threads = 128;
inline constexpr int units_each_thread = 2;

/// One piece of a slice.
template <class Offset>
struct Unit {
  bool exists;
  /// True for one of all the units that share an index, so that a bad one is counted once.
  bool owns_index;
  Offset dense;
  Offset position;  ///< Of its index. It is valid even if the unit does not exist.
  Offset at_index_0;
};

/// Pairs a dense array of (outer, indices, width) units with an indexed one of (outer, extent,
/// width). Threads are laid over the dense one, so any slice size keeps them all busy.
template <class Offset>
class Slices {
 public:
  /// The dense array is not empty.
  Slices(const Axis& axis, std::int64_t indices, std::int64_t width)
      : indices_(indices),
        width_(width),
        units_(axis.outer * indices * width),
        outer_stride_(axis.extent * width),
        extent_(axis.extent) {}

  [[nodiscard]] unsigned blocks() const {
    return divide_up(units_, std::int64_t{slice_threads} * units_each_thread);
  }

  /// One of this thread's units.
  [[nodiscard]] __device__ Unit<Offset> unit(int step) const {
    const Offset dense =
        (((static_cast<Offset>(blockIdx.x) * units_each_thread) + step) * slice_threads) +
        threadIdx.x;
    const bool exists = dense < units_;
    const auto [slice, column] = width_.divide(exists ? dense : 0);
    const auto [outer, position] = indices_.divide(slice);
    return {exists, exists && outer == 0 && column == 0, dense, position,
            (outer * outer_stride_) + column};
  }

  /// The unit's place in the indexed array, for an index from 0 to extent() - 1.
  [[nodiscard]] __device__ Offset indexed(const Unit<Offset>& unit, std::int64_t index) const {
    return unit.at_index_0 + (static_cast<Offset>(index) * width_.value());
  }

  [[nodiscard]] __device__ std::int64_t extent() const { return extent_; }

 private:
  Divisor<Offset> indices_;
  Divisor<Offset> width_;
  Offset units_;
  Offset outer_stride_;
  std::int64_t extent_;
};

/// Calls `launch` with Slices whose offsets have 32 bits if that is enough: they take half the
/// instructions of 64.
template <class Launch>
void with_slices(const Axis& axis, std::int64_t indices, std::int64_t width, Launch launch) {
  constexpr std::int64_t most = INT32_MAX - (slice_threads * units_each_thread);
  if (axis.outer * std::max(indices, axis.extent) * width <= most) {
    launch(Slices<std::int32_t>(axis, indices, width));
  } else {
    launch(Slices<std::int64_t>(axis, indices, width));
  }
}

}  // namespace cufault::ops
