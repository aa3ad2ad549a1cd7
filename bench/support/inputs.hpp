#pragma once

#include <cstdint>
#include <random>

#include <cufault/ops/tensor.hpp>

// Inputs are random, and the same on every run. A large one repeats a smaller block, which makes no
// difference to the GPU, and lets the float64 reference cover all of the output in moments.

namespace cufault::benchmarks {

class Random {  // NOLINT(bugprone-random-generator-seed): meant to repeat.
 public:
  /// Uniform, and rounded to `type`. For an integer type, `high` is left out.
  ops::HostTensor uniform(ops::Type type, const ops::Shape& shape, double low, double high);

  /// Indices into `extent` that repeat only once all have been used, so that no cache can make a
  /// kernel read fewer bytes than it is credited with.
  ops::HostTensor distinct(const ops::Shape& shape, std::int64_t extent);

 private:
  std::mt19937_64 engine_;
};

/// A tensor that holds the values of `block` over and over.
ops::Tensor repeat(ops::Type type, const ops::HostTensor& block, const ops::Shape& shape,
                   cudaStream_t stream);

/// As a scalar, the mean of `count` values that repeat those of `block`.
ops::HostTensor mean_of_repeated(const ops::HostTensor& block, std::int64_t count);

}  // namespace cufault::benchmarks
