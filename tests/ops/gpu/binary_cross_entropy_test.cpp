#include <array>

#include "fixture.hpp"

namespace cufault::ops::test {
namespace {

class BinaryCrossEntropy : public EveryLayout {
 protected:
  HostTensor loss_of(Checks checks, const HostTensor& inputs, const HostTensor& targets,
                     Reduction reduction) {
    const Output loss =
        allocate(Type::fp32, reduction == Reduction::none ? inputs.shape : Shape{}, offset());
    binary_cross_entropy(context(), checks, reals(inputs), reals(targets), loss, reduction);
    return read(loss);
  }

  void expect_reference(Checks checks, const HostTensor& inputs, const HostTensor& targets) {
    for (const Reduction reduction : {Reduction::none, Reduction::sum, Reduction::mean}) {
      EXPECT_TRUE(agrees(loss_of(checks, inputs, targets, reduction),
                         reference::binary_cross_entropy(inputs, targets, reduction), 1e-6));
    }
  }
};

TEST_P(BinaryCrossEntropy, MatchesTheReferenceAtEverySizeAndPolicy) {
  for (const Shape& shape : std::vector<Shape>{{0, 3}, {}, {1, 7}, {4'096}, {3, 5, 1'001}}) {
    for (const Checks checks : all_checks()) {
      expect_reference(checks, random(real(), shape, 0, 1), random(real(), shape, 0, 1));
    }
  }
}

TEST_P(BinaryCrossEntropy, ClampsTheLogarithmAtBothEnds) {
  const HostTensor inputs{{5}, {0, 0, 1, 1, -0.0}};
  const HostTensor targets{{5}, {0, 1, 0, 1, 0.5}};
  EXPECT_TRUE(agrees(loss_of(Checks::hard(), inputs, targets, Reduction::none),
                     {{5}, {0, 100, 100, 0, 50}}));
}

TEST_P(BinaryCrossEntropy, KeepsItsRelativeAccuracyForTinyLosses) {
  HostTensor inputs = random(Type::fp32, {20'000}, -22, 0);
  HostTensor targets = inputs;
  for (std::size_t at = 0; at < inputs.values.size(); ++at) {
    targets.values[at] = static_cast<double>(at % 2);
    inputs.values[at] = std::abs(targets.values[at] - std::exp2(inputs.values[at]));
  }
  inputs = round_to(real(), inputs);
  const HostTensor expected = reference::binary_cross_entropy(inputs, targets, Reduction::none);
  const HostTensor actual = loss_of(soft(), inputs, targets, Reduction::none);
  for (std::size_t at = 0; at < actual.values.size(); ++at) {
    ASSERT_NEAR(actual.values[at], expected.values[at], 4e-6 * expected.values[at])
        << inputs.values[at];
  }
}

TEST_P(BinaryCrossEntropy, PoisonsAndReportsWhatIsNoProbability) {
  HostTensor inputs = random(real(), {10'001}, 0, 1);
  HostTensor targets = random(real(), {10'001}, 0, 1);
  targets.values[1'234] = 1.5;
  inputs.values[1'235] = nan;
  inputs.values[5'000] = -0.25;
  targets.values[10'000] = nan;
  for (const Reduction reduction : {Reduction::none, Reduction::sum, Reduction::mean}) {
    EXPECT_TRUE(agrees(loss_of(soft(), inputs, targets, reduction),
                       reference::binary_cross_entropy(inputs, targets, reduction), 1e-6));
    EXPECT_EQ(report(),
              "`0 <= target <= 1` failed at position 1234: 1.5 is outside [0, 1] (4 failures)");
  }
}

TEST_P(BinaryCrossEntropy, FindsEachKindOfBadValueWhenItIsTheOnlyOne) {
  const double above_one = 1 + (2 * rounding_of(real()));
  const double below_zero = real() == Type::fp16 ? -6e-8 : -1e-40;  // Subnormal.
  for (const double bad : {above_one, below_zero, 2.0, -1.0, inf, -inf, nan}) {
    for (const std::size_t which : {0U, 1U}) {
      std::array both{random(real(), {9'000}, 0, 1), random(real(), {9'000}, 0, 1)};
      both.at(which).values[4'321] = bad;
      EXPECT_TRUE(agrees(loss_of(soft(), both[0], both[1], Reduction::mean), {{}, {nan}})) << bad;
      EXPECT_THAT(report(), testing::HasSubstr("position 4321:")) << bad;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Small, BinaryCrossEntropy, layouts({Type::int32}), layout_name);

}  // namespace
}  // namespace cufault::ops::test
