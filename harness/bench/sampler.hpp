#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace cufault::detail {

struct Timed {
  std::function<double()> once;  ///< Does something, and gives the seconds that it took.
  int calls = 5;                 ///< A sample is the mean of so many.
};

/// For each of `timed`, `samples` samples in nanoseconds. All are taken in one random order, so
/// that a drifting clock or a warming chip favours none.
std::vector<std::vector<std::int64_t>> take_samples(const std::vector<Timed>& timed, int samples);

}  // namespace cufault::detail
