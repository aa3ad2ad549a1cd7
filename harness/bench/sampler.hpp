#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace cufault::detail {

/// Does something once, and gives the seconds that it took.
using Timed = std::function<double()>;

/// For each of `timed`, `samples` samples in nanoseconds, each the mean of a few calls. All are
/// taken in one random order, so that a drifting clock or a warming chip favours none.
std::vector<std::vector<std::int64_t>> take_samples(const std::vector<Timed>& timed, int samples);

}  // namespace cufault::detail
