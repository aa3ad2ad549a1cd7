#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include <cuda_runtime_api.h>

namespace cufault::ops {

/// Divides by a multiplication and a shift (Granlund and Montgomery), since a GPU has no
/// instruction for it. Exact for every dividend that is not negative.
template <std::signed_integral Int>
class Divisor {
 public:
  /// `divisor` is at least 1.
  explicit Divisor(Int divisor)
      : divisor_(divisor),
        shift_(static_cast<int>(std::bit_width(static_cast<Bits>(divisor - 1)))) {
    const auto wide = static_cast<Wide>(divisor);
    multiplier_ = static_cast<Bits>((((Wide{1} << shift_) - wide) << width) / wide) + 1;
  }

  struct Result {
    Int quotient;
    Int remainder;
  };

  [[nodiscard]] __host__ __device__ Result divide(Int dividend) const {
    const auto bits = static_cast<Bits>(dividend);
    const auto upper = static_cast<Bits>((Wide{bits} * multiplier_) >> width);
    const auto quotient = static_cast<Int>((upper + bits) >> shift_);
    return {quotient, dividend - (quotient * divisor_)};
  }

  [[nodiscard]] __host__ __device__ Int value() const { return divisor_; }

 private:
  using Bits = std::make_unsigned_t<Int>;
  using Wide = std::conditional_t<sizeof(Int) == 4, std::uint64_t, __uint128_t>;
  static constexpr unsigned width = 8 * sizeof(Int);

  Int divisor_;
  int shift_;
  Bits multiplier_;
};

}  // namespace cufault::ops
