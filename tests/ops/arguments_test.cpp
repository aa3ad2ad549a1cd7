// Each error comes before any CUDA call, so these need no GPU.

#include <cmath>

#include <gmock/gmock.h>

#include <cufault/ops.hpp>

namespace cufault::ops {
namespace {

class Arguments : public testing::Test {
 protected:
  /// Each at an address of its own, which is never read.
  Output fake(Type type, const Shape& shape) {
    next_ += std::uintptr_t{1} << 32U;
    return {reinterpret_cast<void*>(next_), type, shape};  // NOLINT(performance-no-int-to-ptr)
  }

  Output reals(const Shape& shape) { return fake(Type::fp32, shape); }
  Output integers(const Shape& shape) { return fake(Type::int64, shape); }

  /// The message that `operation` refuses these arguments with.
  template <class Operation, class... Rest>
  static std::string error_from(Operation operation, const Rest&... arguments) {
    Context context(nullptr);  // NOLINT(misc-const-correctness): the operation takes it.
    try {
      operation(context, Checks::hard(), arguments...);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "";
  }

 private:
  std::uintptr_t next_ = 0;
};

TEST_F(Arguments, OfCrossEntropy) {
  const auto with = [](const Input& logits, const Input& labels, const Output& loss,
                       Reduction reduction = Reduction::mean) {
    return error_from(cross_entropy, logits, labels, loss, CrossEntropyOptions{reduction});
  };
  EXPECT_EQ(with(reals({4}), integers({4}), reals({})),
            "cross_entropy: `logits` must have rank 2, but its shape is (4)");
  EXPECT_EQ(with(integers({4, 3}), integers({4}), reals({})),
            "cross_entropy: `logits` must be fp32, fp16 or bf16, not int64");
  EXPECT_EQ(with(reals({4, 0}), integers({4}), reals({})),
            "cross_entropy: `logits` has no classes: its shape is (4, 0)");
  EXPECT_EQ(with(reals({4, 3}), reals({4}), reals({})),
            "cross_entropy: `labels` must be int32 or int64, not fp32");
  EXPECT_EQ(with(reals({4, 3}), integers({4, 3}), reals({})),
            "cross_entropy: `labels` must have the shape (4), not (4, 3)");
  EXPECT_EQ(with(reals({4, 3}), integers({4}), fake(Type::fp16, {})),
            "cross_entropy: `loss` must be fp32, not fp16");
  EXPECT_EQ(with(reals({4, 3}), integers({4}), reals({}), Reduction::none),
            "cross_entropy: `loss` must have the shape (4), not ()");
}

TEST_F(Arguments, ThatAreNoTensor) {
  const auto with = [&](const Input& inputs) {
    return error_from(binary_cross_entropy, inputs, reals({2}), reals({}), Reduction::mean);
  };
  EXPECT_EQ(with({nullptr, Type::fp32, {2}}),
            "binary_cross_entropy: `inputs` is null, but its shape is (2)");
  EXPECT_THAT(with({static_cast<char*>(reals({}).data) + 2, Type::fp32, {2}}),
              testing::EndsWith("`inputs` is not aligned to the 4 bytes of fp32"));
  EXPECT_THAT(with(reals({2, -1})),
              testing::EndsWith("`inputs` is unusable: the shape (2, -1) has a negative extent"));
  EXPECT_THAT(with(reals({0, INT64_MAX, 2})), testing::EndsWith("is larger than 2^56"));
  EXPECT_THAT(with(fake(Type::bf16, {2})), testing::EndsWith("`targets` must be bf16, not fp32"));
  EXPECT_THAT(with(reals({2, 1})),
              testing::EndsWith("`targets` must have the shape (2, 1), not (2)"));
}

TEST_F(Arguments, OfGatherAndIndexAdd) {
  const Output data = reals({3, 2});
  EXPECT_EQ(error_from(gather, data, integers({5}), 2, reals({3, 5})),
            "gather: `axis` is 2, but the shape (3, 2) has no such axis");
  EXPECT_EQ(error_from(gather, data, integers({4, 5}), -1, reals({3, 20})),
            "gather: `output` must have the shape (3, 4, 5), not (3, 20)");
  EXPECT_EQ(error_from(gather, reals({}), integers({}), 0, reals({})),
            "gather: `data` must have rank 1 or more, but its shape is ()");
  EXPECT_EQ(error_from(gather, data, integers({3}), 0, data), "gather: `output` overlaps `data`");
  EXPECT_EQ(error_from(index_add, data, integers({1}), -3, reals({1, 2})),
            "index_add: `axis` is -3, but the shape (3, 2) has no such axis");
  EXPECT_EQ(error_from(index_add, data, integers({1, 1}), 0, reals({1, 2})),
            "index_add: `indices` must have rank 1, but its shape is (1, 1)");
  EXPECT_EQ(error_from(index_add, data, integers({4}), 0, reals({3, 2})),
            "index_add: `source` must have the shape (4, 2), not (3, 2)");
}

TEST_F(Arguments, OfBatchNorm) {
  const auto with = [&](const Shape& shape, const BatchNormOptions& options = {}) {
    return error_from(batch_norm, reals(shape), reals(shape), options);
  };
  EXPECT_EQ(with({1, 8, 1, 1}),
            "batch_norm: `input` has one value for each channel, which has no variance: its shape "
            "is (1, 8, 1, 1)");
  EXPECT_EQ(with({8}), "batch_norm: `input` must have rank 2 or more, but its shape is (8)");
  EXPECT_EQ(with({2, 8}, {.running_variance = reals({2})}),
            "batch_norm: `running_variance` must have the shape (8), not (2)");
  EXPECT_EQ(with({2, 8}, {.momentum = NAN}), "batch_norm: `momentum` must be from 0 to 1, not nan");
  EXPECT_THAT(with({2, 8}, {.epsilon = 0}),
              testing::StartsWith("batch_norm: `epsilon` must be from 1.17"));
  EXPECT_EQ(with({0, 8}), "");
}

TEST_F(Arguments, OfNms) {
  const auto with = [&](const Shape& boxes, std::int64_t scores, float threshold) {
    return error_from(nms, reals(boxes), reals({scores}), threshold, integers({boxes[0]}),
                      integers({}));
  };
  EXPECT_EQ(with({9, 5}, 9, 0.5F), "nms: `boxes` must have the shape (9, 4), not (9, 5)");
  EXPECT_EQ(with({9, 4}, 8, 0.5F), "nms: `scores` must have the shape (9), not (8)");
  EXPECT_EQ(with({9, 4}, 9, 50), "nms: `threshold` must be from 0 to 1, not 50");
  EXPECT_THAT(with({max_boxes + 1, 4}, max_boxes + 1, 0.5F),
              testing::HasSubstr("more than 2^24 boxes"));

  const Output scores = reals({9});
  EXPECT_THAT(error_from(nms, reals({9, 4}), scores, 0.5F, integers({9}),
                         Output{scores.data, Type::int64, {}}),
              testing::AllOf(testing::HasSubstr("`count`"), testing::HasSubstr("`scores`")));
}

}  // namespace
}  // namespace cufault::ops
