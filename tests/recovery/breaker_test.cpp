#include <algorithm>
#include <cmath>

#include <cufault/recovery/breaker.hpp>

#include "support/property.hpp"

namespace cufault::recovery {
namespace {

Breaker::Instant at(double seconds) { return Breaker::Instant(Seconds(seconds)); }

TEST(Breaker, OpensByDefaultAtTheEleventhFailureInTenThousand) {
  Breaker breaker;
  for (int batch = 0; batch < 50'000; ++batch) {
    ASSERT_FALSE(breaker.record(batch % 1000 == 0, at(0))) << batch;
  }
  EXPECT_FALSE(breaker.record(true, at(0)));  // The oldest has just left the window.
  EXPECT_TRUE(breaker.record(true, at(0)));
  EXPECT_EQ(breaker.failures(), 11U);
  EXPECT_FALSE(breaker.record(true, at(0)));
}

TEST(Breaker, OpensExactlyWhenTheWindowHoldsTooMany) {
  test::expect_property([](const std::vector<bool>& failed) {
    const auto window = *rc::gen::inRange<std::ptrdiff_t>(1, 30);
    const auto allowed = *rc::gen::inRange<std::ptrdiff_t>(0, window + 1);
    Breaker breaker({.most_error_rate = static_cast<double>(allowed) / static_cast<double>(window),
                     .window = static_cast<std::uint64_t>(window)});
    for (std::ptrdiff_t seen = 1; seen <= std::ssize(failed) && !breaker.is_open(); ++seen) {
      const auto end = failed.begin() + seen;
      const bool opened = breaker.record(*(end - 1), at(0));
      RC_ASSERT(opened == (std::count(end - std::min(seen, window), end, true) > allowed));
    }
  });
}

TEST(Breaker, WaitsLongerAfterEachFailedProbeAndClosesOnAHealthyOne) {
  Breaker breaker({.most_error_rate = 0.1, .window = 10, .longest_cooldown = Seconds(12)});
  EXPECT_FALSE(breaker.wants_probe(at(1000)));
  breaker.record(true, at(0));
  ASSERT_TRUE(breaker.record(true, at(100)));
  for (const double due : {105, 115, 127, 139}) {
    EXPECT_FALSE(breaker.wants_probe(at(due - 0.01)));
    EXPECT_TRUE(breaker.wants_probe(at(due)));
    breaker.record_probe(/*healthy=*/due == 139, at(due));
  }
  EXPECT_FALSE(breaker.is_open());
  EXPECT_FALSE(breaker.record(true, at(140)));
  EXPECT_TRUE(breaker.record(true, at(140)));
  EXPECT_TRUE(breaker.wants_probe(at(145)));
}

TEST(Breaker, RefusesOptionsOutOfRange) {
  EXPECT_THROW(Breaker({.most_error_rate = 1.5}), std::invalid_argument);
  EXPECT_THROW(Breaker({.most_error_rate = std::nan("")}), std::invalid_argument);
  EXPECT_THROW(Breaker({.window = 0}), std::invalid_argument);
  EXPECT_THROW(Breaker({.cooldown = Seconds(-1)}), std::invalid_argument);
}

}  // namespace
}  // namespace cufault::recovery
