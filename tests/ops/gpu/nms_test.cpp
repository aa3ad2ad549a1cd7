#include "fixture.hpp"

namespace cufault::ops::test {
namespace {

class Nms : public EveryLayout {
 protected:
  /// On whole pixels below 256, which every type holds.
  HostTensor random_boxes(std::int64_t count) {
    HostTensor boxes = random(Type::int32, {count, 4}, 0, 200);
    for (std::size_t at = 0; at < boxes.values.size(); ++at) {
      if (at % 4 >= 2) {
        boxes.values[at] = boxes.values[at - 2] + std::floor(boxes.values[at] / 4);
      }
    }
    return boxes;
  }

  /// Gives the count.
  double expect_reference(Checks checks, const HostTensor& boxes, const HostTensor& scores,
                          float threshold) {
    const Output kept = allocate(integer(), scores.shape, offset());
    const Output count = allocate(integer(), {}, offset());
    nms(context(), checks, reals(boxes), reals(scores), threshold, kept, count);
    EXPECT_TRUE(agrees(read(kept), reference::nms(boxes, scores, threshold)));
    return read(count).values.at(0);
  }
};

TEST_P(Nms, MatchesTheReferenceAtEverySizeAndPolicy) {
  for (const std::int64_t size : {0, 1, 33, 1'024, 1'025, 3'001}) {
    const HostTensor boxes = random_boxes(size);
    const HostTensor scores = random(real(), {size}, -1, 1);  // In 16 bits, many are equal.
    const auto stay = std::ranges::count_if(reference::nms(boxes, scores, 0.5).values,
                                            [](double index) { return index >= 0; });
    for (const Checks checks : all_checks()) {
      EXPECT_EQ(expect_reference(checks, boxes, scores, 0.5F), stay);
    }
  }
}

TEST_P(Nms, TakesBothEndsOfTheThreshold) {
  const HostTensor boxes = random_boxes(1'500);
  const HostTensor scores = random(real(), {1'500}, 0, 1);
  EXPECT_LT(expect_reference(soft(), boxes, scores, 0), 1'500);
  EXPECT_EQ(expect_reference(soft(), boxes, scores, 1), 1'500);
}

TEST_P(Nms, LetsADroppedBoxDropNoOther) {
  HostTensor chain{{200, 4}, {}};  // Each overlaps only its neighbours, so every other one stays.
  for (int left = 0; left < 200; ++left) {
    chain.values.insert(chain.values.end(), {left + 0.0, 0, left + 2.0, 1});
  }
  EXPECT_EQ(expect_reference(soft(), chain, {{200}, std::vector<double>(200, -inf)}, 0.25F), 100);
}

TEST_P(Nms, KeepsNothingAndCountsMinusOneAfterABadBox) {
  const std::vector<std::tuple<std::size_t, double, std::string>> mistakes{
      {0, nan, "x1 is finite"},
      {1, -inf, "y1 is finite"},
      {2, -1, "x1 <= x2"},
      {3, -1, "y1 <= y2"},
      {3, nan, "y1 <= y2"}};
  const HostTensor scores = random(real(), {2'000}, 0, 1);
  for (const auto& [corner, value, claim] : mistakes) {
    HostTensor boxes = random_boxes(2'000);
    boxes.values[(std::size_t{4} * 1'777) + corner] = value;
    EXPECT_EQ(expect_reference(soft(), boxes, scores, 0.5F), -1);
    EXPECT_THAT(report(),
                testing::AllOf(testing::HasSubstr(claim), testing::HasSubstr("position 1777:")));
  }
  if (real() != Type::fp16) {
    EXPECT_EQ(expect_reference(soft(), {{1, 4}, {0, 0, 2e19, 2e19}}, {{1}, {1}}, 0.5F), -1);
    EXPECT_THAT(report(), testing::HasSubstr("areas fit in a float"));
  }
  EXPECT_EQ(expect_reference(soft(), random_boxes(3), {{3}, {inf, -nan, 1}}, 0.5F), -1);
  EXPECT_THAT(report(), testing::StartsWith("`the score is not NaN` failed at position 1: nan"));
}

INSTANTIATE_TEST_SUITE_P(Small, Nms, layouts(), layout_name);

}  // namespace
}  // namespace cufault::ops::test
