#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace cufault::faults {

/// Varied values between -amplitude and amplitude, the same on every run.
inline std::vector<float> wave(std::size_t size, float amplitude) {
  std::vector<float> values(size);
  std::ranges::generate(values,
                        [&, phase = 0.0F]() mutable { return amplitude * std::sin(++phase); });
  return values;
}

/// Whether the GPU's floats agree with a reference. NaN agrees with nothing.
inline bool close_to(const std::vector<float>& actual, const std::vector<double>& reference) {
  return std::ranges::equal(actual, reference, [](double value, double wanted) {
    return std::abs(value - wanted) <= 1e-4 * (1 + std::abs(wanted));
  });
}

}  // namespace cufault::faults
