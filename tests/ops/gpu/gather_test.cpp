#include "fixture.hpp"

namespace cufault::ops::test {
namespace {

struct Problem {
  Shape data;
  Shape indices;
  int axis;

  [[nodiscard]] double extent() const {
    return static_cast<double>(
        data.at(static_cast<std::size_t>(axis < 0 ? axis + std::ssize(data) : axis)));
  }
};

class Gather : public EveryLayout {
 protected:
  void expect_reference(Checks checks, const HostTensor& data, const HostTensor& indices,
                        int axis) {
    const HostTensor expected = reference::gather(data, indices, axis);
    const Output output = allocate(real(), expected.shape, offset());
    gather(context(), checks, reals(data), integers(indices), axis, output);
    EXPECT_TRUE(agrees(read(output), expected));
  }
};

TEST_P(Gather, MatchesTheReferenceAlongEveryAxis) {
  for (const Problem& each : std::vector<Problem>{{{3, 2}, {2, 2}, 0},
                                                  {{3, 2}, {1, 2}, 1},
                                                  {{3, 2, 3}, {1, 2, 1}, 1},
                                                  {{5}, {}, 0},
                                                  {{1, 9}, {1}, 0},
                                                  {{4, 8}, {0}, 0},
                                                  {{4, 0}, {3}, 0},
                                                  {{0, 4}, {3}, 1},
                                                  {{100, 768}, {4, 16}, 0},
                                                  {{3, 50, 6, 2}, {7, 11}, -3},
                                                  {{7, 5, 1'001}, {3}, 1},
                                                  {{37, 41}, {3'001}, -1}}) {
    for (const Checks checks : all_checks()) {
      expect_reference(checks, random(real(), each.data, -1, 1),
                       random(integer(), each.indices, -each.extent(), each.extent()), each.axis);
    }
  }
}

TEST_P(Gather, PoisonsTheSlicesOfABadIndexAndCountsItOnce) {
  for (const std::int64_t width : {1, 7, 768}) {
    expect_reference(soft(), random(real(), {3, 10, width}, -1, 1),
                     {{2, 3}, {0, -10, 10, 9, -11, 1e9}}, 1);
    EXPECT_EQ(
        report(),
        "`-extent <= index < extent` failed at position 2: 10 is outside [-10, 9] (3 failures)");
  }
}

TEST_P(Gather, FindsNoIndexGoodInAnEmptyAxis) {
  expect_reference(soft(), {{0, 4}, {}}, {{2}, {0, -1}}, 0);
  EXPECT_THAT(report(), testing::EndsWith("(2 failures)"));
}

INSTANTIATE_TEST_SUITE_P(Small, Gather, layouts(), layout_name);

class IndexAdd : public EveryLayout {
 protected:
  /// Small whole numbers, so that every order of the additions gives the same sum.
  void expect_reference(Checks checks, const Shape& shape, const HostTensor& indices, int axis) {
    const HostTensor start = random(Type::int32, shape, -3, 4);
    const HostTensor source =
        random(Type::int32, gathered_shape(shape, indices.shape, axis), -3, 4);
    const Output data = reals(start);
    index_add(context(), checks, data, integers(indices), axis, reals(source));
    EXPECT_TRUE(agrees(read(data), reference::index_add(start, indices, axis, source)));
  }
};

TEST_P(IndexAdd, MatchesTheReferenceAlongEveryAxis) {
  for (const Problem& each : std::vector<Problem>{{{4, 8}, {0}, 0},
                                                  {{4, 0}, {3}, 0},
                                                  {{1, 9}, {1}, 0},
                                                  {{5}, {40}, 0},
                                                  {{50, 768}, {64}, 0},
                                                  {{3, 20, 1'001}, {7}, 1},
                                                  {{37, 400}, {1'501}, -1}}) {
    for (const Checks checks : all_checks()) {
      expect_reference(checks, each.data, random(integer(), each.indices, 0, each.extent()),
                       each.axis);
    }
  }
}

TEST_P(IndexAdd, PoisonsAllOfTheDataWhereverTheBadIndicesAre) {
  for (const std::int64_t width : {1, 8, 33}) {
    for (const std::size_t first : {0U, 31U, 1'023U, 2'998U}) {
      HostTensor indices = random(integer(), {3'000}, 0, 100);
      indices.values[first] = -1;
      indices.values[first + 1] = 100;
      expect_reference(soft(), {2, 100, width}, indices, 1);
      EXPECT_EQ(report(), "`0 <= index < extent` failed at position " + std::to_string(first) +
                              ": -1 is outside [0, 99] (2 failures)");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Small, IndexAdd, layouts(), layout_name);

using WideIndex = OpsTest;

TEST_F(WideIndex, IsNotTakenForItsLowHalf) {
  const Output data = place(Type::fp32, {{4}, {1, 2, 3, 4}});
  const Output index = place(Type::int64, {{1}, {two_to_the_32 + 2}});
  const Output slice = allocate(Type::fp32, {1});
  gather(context(), soft(), data, index, 0, slice);
  EXPECT_TRUE(agrees(read(slice), {{1}, {nan}}));
  EXPECT_THAT(report(), testing::HasSubstr("4294967298 is outside [-4, 3]"));

  index_add(context(), soft(), data, index, 0, place(Type::fp32, {{1}, {1}}));
  EXPECT_TRUE(agrees(read(data), {{4}, {nan, nan, nan, nan}}));
  EXPECT_THAT(report(), testing::HasSubstr("4294967298 is outside [0, 3]"));
}

}  // namespace
}  // namespace cufault::ops::test
