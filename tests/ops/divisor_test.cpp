#include "../../kernels/ops/device/divisor.hpp"

#include <algorithm>
#include <limits>

#include "support/property.hpp"

namespace cufault::ops {
namespace {

template <class Int>
void expect_exact() {
  test::expect_property([](Int any, Int other, unsigned shift) {
    constexpr Int max_value = std::numeric_limits<Int>::max();
    const Int chosen = std::max<Int>((any & max_value) >> (shift % (8 * sizeof(Int))), 1);
    for (const Int divisor : {chosen, Int{1}, Int{1024}, max_value}) {
      const Int multiple = max_value / divisor * divisor;
      for (const Int dividend :
           {Int{0}, other & max_value, divisor - 1, divisor, multiple - 1, multiple, max_value}) {
        const auto [quotient, remainder] = Divisor(divisor).divide(dividend);
        RC_ASSERT(quotient == dividend / divisor);
        RC_ASSERT(remainder == dividend % divisor);
      }
    }
  });
}

TEST(Divisor, IsExactIn32Bits) { expect_exact<std::int32_t>(); }

TEST(Divisor, IsExactIn64Bits) { expect_exact<std::int64_t>(); }

}  // namespace
}  // namespace cufault::ops
