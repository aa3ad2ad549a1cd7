#include <cmath>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <cufault/shake/perturbation.hpp>
#include <cufault/shake/values.hpp>

namespace cufault {
namespace {

template <class Value>
std::string bytes_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

template <class Value>
Deviation deviation_of(const std::vector<Value>& one, const std::vector<Value>& other,
                       DeclaredType type = {}) {
  return deviation_between(bytes_of(one), bytes_of(other), type);
}

TEST(Deviation, TheLastBitsOfAnyFloatTypeAreRounding) {
  EXPECT_EQ(deviation_of<float>({3, 100}, {3.000001F, 100}), Deviation::rounding);
  EXPECT_EQ(deviation_of<double>({3, 100}, {3 + 1e-13, 100}), Deviation::rounding);
  EXPECT_EQ(deviation_of<std::uint16_t>({0x4049, 0x3F80}, {0x404A, 0x3F80}), Deviation::rounding);
}

TEST(Deviation, ASumThatCancelsIsJudgedByItsNeighbours) {
  EXPECT_EQ(deviation_of<float>({1e-7F, 5}, {-2e-7F, 5}), Deviation::rounding);
}

TEST(Deviation, ALostTermOrANanIsGross) {
  const DeclaredType f32{true, FloatType::f32};
  EXPECT_EQ(deviation_of<float>({1000, 1}, {990, 1}, f32), Deviation::gross);
  EXPECT_EQ(deviation_of<float>({1, 1}, {1, NAN}), Deviation::gross);
  EXPECT_EQ(deviation_of<float>({1, NAN}, {1, 1}), Deviation::gross);
}

TEST(Deviation, IntegersHaveNoRounding) {
  EXPECT_EQ(deviation_of<int>({20'000}, {20'001}), Deviation::gross);
  EXPECT_EQ(deviation_of<int>({1 << 30}, {(1 << 30) + 1}, {.is_known = true}), Deviation::gross);
  EXPECT_EQ(deviation_of<int>({1, 2, 3}, {3, 1, 2}), Deviation::permutation);
}

Values losses(const std::vector<float>& steps) {
  Values values;
  for (const float loss : steps) {
    values[{1, static_cast<std::uint32_t>(values.size()), 0}] = {bytes_of<float>({loss})};
  }
  return values;
}

TEST(Outlier, IsFarBeyondHowTheReferencesDriftApart) {
  const std::vector references{losses({2.3F, 1.5F, 0.7F}), losses({2.30001F, 1.51F, 0.7F})};
  EXPECT_EQ(find_outlier(losses({2.30002F, 1.4F, 0.6F}), references, false), std::nullopt);
  EXPECT_EQ(find_outlier(losses({3.1F, 1.5F, 0.7F}), references, false), (ValuesKey{1, 0, 0}));
  EXPECT_EQ(find_outlier(losses({3.1F, 1.5F, 0.7F}), references, true), std::nullopt);
  EXPECT_EQ(find_outlier(losses({2.3F, 1.5F, NAN}), references, true), (ValuesKey{1, 2, 0}));
}

TEST(Seed, GivesItsPerturbationBack) {
  const std::set<std::uint64_t> sites{0x1234'5678'9ABC'DEF0, 0xFEDC'BA98'7654'3210};
  const Perturbation one{PerturbationKind::hold, Fill::nan, {*sites.begin()}};
  const Perturbation again =
      perturbation_for(seed_value("--seed", site_id_text(one.seed())), sites);
  EXPECT_EQ(std::tie(again.kind, again.fill, again.held_sites),
            std::tie(one.kind, one.fill, one.held_sites));
  EXPECT_EQ(perturbation_for(Perturbation{one.kind, one.fill, sites}.seed(), sites).held_sites,
            sites);
}

}  // namespace
}  // namespace cufault
