// More than 2^31 elements. Each input is constant but for its far end, where a 32-bit offset would
// have wrapped.

#include <numeric>

#include "fixture.hpp"

namespace cufault::ops::test {
namespace {

constexpr std::int64_t two_to_the_31 = std::int64_t{1} << 31U;

class Huge : public OpsTest {
 protected:
  void SetUp() override {
    OpsTest::SetUp();
    std::size_t free = 0;
    std::size_t total = 0;
    if (!IsSkipped() && !HasFailure() && cudaMemGetInfo(&free, &total) == cudaSuccess &&
        free < (std::size_t{20} << 30U)) {
      GTEST_SKIP() << "needs 20 GiB free, so that its 10 do not fill the card";
    }
  }

  /// The last values, as a list.
  static Output end_of(const Output& view, std::int64_t count) {
    const Output end(nullptr, view.type, {count});
    return {static_cast<std::byte*>(view.data) + view.bytes() - end.bytes(), view.type, {count}};
  }

  Output zeros_and_then(Type type, const Shape& shape, const std::vector<double>& last) {
    Output view = allocate(type, shape);
    check(cudaMemsetAsync(view.data, 0, view.bytes(), stream()));
    upload({{std::ssize(last)}, last}, end_of(view, std::ssize(last)), stream());
    return view;
  }
};

class HugeCrossEntropy : public Huge, public testing::WithParamInterface<std::int64_t> {};

TEST_P(HugeCrossEntropy, ReachesItsLastRow) {
  const std::int64_t classes = GetParam();
  const std::int64_t rows = (two_to_the_31 / classes) + 3;
  const auto width = static_cast<double>(classes);
  const Output losses = allocate(Type::fp32, {rows});
  cross_entropy(context(), soft(), zeros_and_then(Type::fp16, {rows, classes}, {2}),
                zeros_and_then(Type::int32, {rows}, {width, width - 1}), losses,
                {.reduction = Reduction::none});
  const double last = std::log(width - 1 + std::exp(2)) - 2;
  EXPECT_TRUE(agrees(read(end_of(losses, 3)), {{3}, {std::log(width), nan, last}}, 2e-6));
  EXPECT_THAT(report(), testing::HasSubstr("position " + std::to_string(rows - 2) + ":"));
}

INSTANTIATE_TEST_SUITE_P(Huge, HugeCrossEntropy, testing::Values(9, 101, 4'099, 100'003));

TEST_F(Huge, BinaryCrossEntropyReachesItsLastSample) {
  const Shape shape{two_to_the_31 + 10'001};
  std::vector<double> last(9'000);
  last.front() = last.back() = 1;
  const Output targets = zeros_and_then(Type::bf16, shape, last);
  const Output inputs = zeros_and_then(Type::bf16, shape, {0.5});
  const Output loss = allocate(Type::fp32, {});
  binary_cross_entropy(context(), soft(), inputs, targets, loss, Reduction::sum);
  EXPECT_TRUE(agrees(read(loss), {{}, {100 + std::log(2)}}, 1e-6));

  upload({{1}, {2}}, end_of(inputs, 1), stream());
  binary_cross_entropy(context(), soft(), inputs, targets, loss);
  EXPECT_THAT(report(), testing::HasSubstr("position 2147493648: 2 is outside"));
}

TEST_F(Huge, GatherAndIndexAddReachTheirLastSlice) {
  for (const std::int64_t width : {1'023, 1'024}) {
    const std::int64_t rows = (two_to_the_31 / width) + 3;
    Tensor table(Type::fp16, {rows, width});
    Tensor slices(Type::fp16, {rows, width});
    check(cudaMemsetAsync(Output(table).data, 0, Output(table).bytes(), stream()));
    upload({{2}, {3, 4}}, end_of(table, 2), stream());
    HostTensor indices{{rows}, std::vector<double>(static_cast<std::size_t>(rows))};
    std::iota(indices.values.begin(), indices.values.end(), 0);
    const Output each_row = place(Type::int32, indices);

    gather(context(), soft(), table, each_row, 0, slices);
    EXPECT_TRUE(agrees(read(end_of(slices, 3)), {{3}, {0, 3, 4}}));
    index_add(context(), soft(), table, each_row, 0, slices);
    EXPECT_TRUE(agrees(read(end_of(table, 3)), {{3}, {0, 6, 8}}));
  }
}

TEST_F(Huge, BatchNormReachesItsLastChannel) {
  const std::int64_t plane = (two_to_the_31 / 8) + 8;
  const Output values = zeros_and_then(Type::bf16, {2, 4, plane}, {1'024});
  batch_norm(context(), soft(), values, values);
  const double mean = 1'024 / (2 * static_cast<double>(plane));
  const double deviation = std::sqrt((mean * (1'024 - mean)) + 1e-5);
  EXPECT_TRUE(agrees(read(end_of(values, 2)),
                     {{2}, {-mean / deviation, (1'024 - mean) / deviation}},
                     rounding_of(Type::bf16)));
}

}  // namespace
}  // namespace cufault::ops::test
