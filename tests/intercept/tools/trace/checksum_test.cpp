#include <algorithm>
#include <bit>
#include <limits>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include <cufault/trace/checksum.hpp>

namespace cufault::checksum {
namespace {

using Words = std::vector<std::uint32_t>;

Answer answer_for(const Words& words) {
  Sum sum{};
  for (std::size_t at = 0; at < words.size(); at += 4) {
    sum.add<true>({words[at], words[at + 1], words[at + 2], words[at + 3]}, at / 4);
  }
  return Answer::of(sum);
}

TEST(Checksum, SeesEveryFlippedBitAndEverySwap) {
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed, cert-msc*)
  Words words(64);
  std::ranges::generate(words, [&] { return static_cast<std::uint32_t>(random()); });
  const std::uint64_t digest = answer_for(words).digest();
  for (std::size_t index = 0; index < words.size(); ++index) {
    for (unsigned bit = 0; bit < 32; ++bit) {
      Words flipped = words;
      flipped[index] ^= 1U << bit;
      ASSERT_NE(answer_for(flipped).digest(), digest);
    }
    for (std::size_t other = 0; other < index; ++other) {
      Words swapped = words;
      std::swap(swapped[index], swapped[other]);
      ASSERT_NE(answer_for(swapped).digest(), digest);
    }
  }
}

TEST(Checksum, IsTheSameUnderEveryFill) {
  EXPECT_EQ(answer_for({0, 0, 0, 0}).digest(), 0);
  EXPECT_TRUE(answer_for({0, 0, 0, 0}).has_arrived());
  for (const std::uint32_t pattern : {nan_pattern, large_pattern}) {
    const Answer answer = answer_for({7, pattern, pattern, pattern});
    EXPECT_EQ(answer.digest(), answer_for({7, 0, 0, 0}).digest());
    EXPECT_EQ(answer.found(), pattern_bit);
  }
}

TEST(Checksum, CountsAPatternAsANumberWhereNothingWasFilled) {
  Sum sum{};
  sum.add<true>({nan_pattern, 0, 0, 0}, 0, false);
  EXPECT_NE(Answer::of(sum).digest(), 0);
}

TEST(Checksum, OnePatternIsNanAsEveryTypeAndTheOtherIsFinite) {
  EXPECT_EQ(inspect(nan_pattern, true), nan_bits);
  EXPECT_EQ(inspect(large_pattern, true), 0);
}

TEST(Checksum, TellsNanFromInfinity) {
  const auto bits_of = [](float value) {
    return inspect(std::bit_cast<std::uint32_t>(value), false) & f32_bits;
  };
  EXPECT_EQ(bits_of(std::numeric_limits<float>::max()), 0);
  EXPECT_EQ(bits_of(-std::numeric_limits<float>::infinity()), f32_bits & ~nan_bits);
  EXPECT_EQ(bits_of(std::numeric_limits<float>::quiet_NaN()), f32_bits & nan_bits);
}

}  // namespace
}  // namespace cufault::checksum
