// The references, against values worked out by hand and against what must hold of any input.

#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include <cufault/ops.hpp>

#include "support/property.hpp"

namespace cufault::ops::reference {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsNan;

auto near(double value) { return DoubleNear(value, 1e-12); }

TEST(Reference, CrossEntropy) {
  const HostTensor logits{{3, 2}, {0, std::log(3), 1'000, -HUGE_VAL, 5, 5}};
  const HostTensor labels{{3}, {0, 0, -100}};
  EXPECT_THAT(cross_entropy(logits, labels, {Reduction::none}).values,
              ElementsAre(near(std::log(4)), 0, 0));
  EXPECT_THAT(cross_entropy(logits, labels, {Reduction::sum}).values,
              ElementsAre(near(std::log(4))));
  EXPECT_THAT(cross_entropy(logits, labels).values, ElementsAre(near(std::log(2))));
  EXPECT_THAT(cross_entropy(logits, {{3}, {0, 2, 0}}).values, ElementsAre(IsNan()));
}

TEST(Reference, BinaryCrossEntropy) {
  EXPECT_THAT(
      binary_cross_entropy({{4}, {0.25, 0.25, 0, 1.5}}, {{4}, {1, 0, 1, 1}}, Reduction::none)
          .values,
      ElementsAre(near(std::log(4)), near(-std::log(0.75)), 100, IsNan()));
}

TEST(Reference, GatherCountsANegativeIndexFromTheEnd) {
  const HostTensor gathered = gather({{2, 3}, {1, 2, 3, 4, 5, 6}}, {{1, 3}, {-1, 0, 3}}, 1);
  EXPECT_EQ(gathered.shape, (Shape{2, 1, 3}));
  EXPECT_THAT(gathered.values, ElementsAre(3, 1, IsNan(), 6, 4, IsNan()));
}

TEST(Reference, IndexAddIsTheTransposeOfGather) {
  cufault::test::expect_property([] {
    const auto whole_numbers = [](const Shape& shape, int below) {
      const auto size = static_cast<std::size_t>(count_of(shape));
      const auto values = *rc::gen::container<std::vector<int>>(
          size, rc::gen::resize(100, rc::gen::inRange(0, below)));
      return HostTensor{shape, {values.begin(), values.end()}};
    };
    const auto dot = [](const HostTensor& one, const HostTensor& other) {
      return std::inner_product(one.values.begin(), one.values.end(), other.values.begin(), 0.0);
    };
    const Shape shape{3, 4, 5};
    const int axis = *rc::gen::inRange(0, 3);
    const HostTensor data = whole_numbers(shape, 9);
    const HostTensor indices = whole_numbers({6}, 3 + axis);
    const HostTensor gathered = gather(data, indices, axis);
    const HostTensor source = whole_numbers(gathered.shape, 9);
    RC_ASSERT(dot(gathered, source) ==
              dot(data, index_add(whole_numbers(shape, 1), indices, axis, source)));
  });
}

TEST(Reference, BatchNorm) {
  const auto [output, mean, variance] =
      batch_norm({{2, 2, 1}, {1, 10, 3, 30}}, {{2}, {1, 2}}, {{2}, {0, 5}}, 0);
  EXPECT_THAT(output.values, ElementsAre(-1, 3, 1, 7));
  EXPECT_THAT(mean.values, ElementsAre(2, 20));
  EXPECT_THAT(variance.values, ElementsAre(1, 100));
}

TEST(Reference, NmsKeepsABoxThatIsExactlyAtTheThreshold) {
  const HostTensor boxes{{3, 4}, {0, 0, 2, 1, 0, 0, 2, 2, 0, 0, 2, 2}};
  EXPECT_THAT(nms(boxes, {{3}, {1, 2, 2}}, 0.5).values, ElementsAre(1, 0, -1));
  EXPECT_THAT(nms(boxes, {{3}, {1, 2, 2}}, 0.49).values, ElementsAre(1, -1, -1));
  EXPECT_THAT(nms(boxes, {{3}, {1, NAN, 2}}, 0.5).values, testing::Each(spoiled_index));
}

TEST(Reference, RefusesValuesThatDoNotFillTheirShape) {
  EXPECT_THROW(cross_entropy({{2, 2}, {1, 2, 3}}, {{2}, {0, 0}}), std::invalid_argument);
}

TEST(RoundTo, GivesWhatEachTypeStores) {
  const HostTensor values{{2}, {257, 2'049}};
  EXPECT_THAT(round_to(Type::fp32, values).values, ElementsAre(257, 2'049));
  EXPECT_THAT(round_to(Type::fp16, values).values, ElementsAre(257, 2'048));
  EXPECT_THAT(round_to(Type::bf16, values).values, ElementsAre(256, 2'048));
}

}  // namespace
}  // namespace cufault::ops::reference
