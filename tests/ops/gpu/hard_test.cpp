// The library is a release build. The catalogue's label cases do the same for the other kernels.

#include "fixture.hpp"

namespace cufault::ops::test {
namespace {

using HardCheck = OpsTest;

Expectation asserts(const std::string& claim) {
  return {
      .error = cudaErrorAssert, .point = Point::sync, .sticky = true, .check = FailedCheck{claim}};
}

TEST_F(HardCheck, StopsCrossEntropyOfWideRows) {
  const Output logits = place(Type::bf16, random(Type::bf16, {2, 5'000}, -1, 1));
  const Output labels = place(Type::int64, {{2}, {1, 5'000}});
  const Output loss = allocate(Type::fp32, {});
  EXPECT_CUDA_FAULT(asserts("label < classes"),
                    [&] { cross_entropy(context(), Checks::hard(), logits, labels, loss); });
}

TEST_F(HardCheck, StopsIndexAdd) {
  const Output data = place(Type::fp32, {{2}, {1, 2}});
  const Output index = place(Type::int32, {{1}, {2}});
  const Output source = place(Type::fp32, {{1}, {1}});
  EXPECT_CUDA_FAULT(asserts("index < extent"),
                    [&] { index_add(context(), Checks::hard(), data, index, 0, source); });
}

TEST_F(HardCheck, StopsBatchNorm) {
  const Output values = place(Type::fp16, {{2, 1}, {1, inf}});
  EXPECT_CUDA_FAULT(asserts("mean is finite"),
                    [&] { batch_norm(context(), Checks::hard(), values, values); });
}

TEST_F(HardCheck, StopsNms) {
  const Output boxes = place(Type::fp32, {{1, 4}, {5, 0, 4, 1}});
  const Output scores = place(Type::fp32, {{1}, {1}});
  const Output kept = allocate(Type::int32, {1});
  const Output count = allocate(Type::int32, {});
  EXPECT_CUDA_FAULT(asserts("x1 <= x2"),
                    [&] { nms(context(), Checks::hard(), boxes, scores, 0.5F, kept, count); });
}

}  // namespace
}  // namespace cufault::ops::test
