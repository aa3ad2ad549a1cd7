// EXPECT_CUDA_FAULT on a GPU. The tests of Passes must pass, and those of Fails must fail.

#include <vector>

#include <gtest/gtest.h>

#include <cufault/gtest.hpp>

#include "store.cuh"

namespace cufault::test {
namespace {

void fail_assert() { store<<<1, 1>>>(nullptr, 1); }

void expect_working_cuda() {
  const Stream stream;
  Buffer<int> value(std::vector<int>{0}, stream.get());
  store<<<1, 1, 0, stream.get()>>>(value.data(), 0);
  EXPECT_EQ(value.to_host(stream.get()), std::vector{stored});
}

using Passes = GpuTest;
using Fails = GpuTest;

TEST(PassesWithoutFixture, BeforeAnyUseOfCuda) { EXPECT_CUDA_FAULT(failed_assert(), fail_assert); }

TEST_F(Passes, BetweenUsesOfCuda) {
  expect_working_cuda();
  EXPECT_CUDA_FAULT(failed_assert(), fail_assert);
  expect_working_cuda();
}

TEST_F(Passes, EachTurnOfALoopHasItsOwnFault) {
  for (const cudaError_t error : {cudaErrorInvalidValue, cudaErrorNotReady, cudaErrorUnknown}) {
    EXPECT_CUDA_FAULT({.error = static_cast<int>(error), .point = Point::call},
                      [&](Trial& trial) { trial.call("library", [&] { return error; }); });
  }
}

TEST_F(Passes, AfterAnErrorThatTheTestLeftUnread) {
  EXPECT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  EXPECT_CUDA_FAULT(failed_assert(), fail_assert);
  cudaGetLastError();
}

class PassesWithParameter : public GpuTest, public testing::WithParamInterface<int> {};

TEST_P(PassesWithParameter, SeesItsParameter) {
  EXPECT_CUDA_FAULT({.point = Point::call, .status = GetParam()},
                    [](Trial& trial) { trial.call("library", GetParam); });
}

INSTANTIATE_TEST_SUITE_P(Passes, PassesWithParameter, testing::Values(1, 2));

TEST(Unconfirmed, IsSkipped) {
  EXPECT_CUDA_FAULT({.point = Point::call, .status = 1, .untried = true},
                    [](Trial& trial) { trial.call("library", [] { return 2; }); });
}

TEST_F(Fails, WithTheWrongError) {
  EXPECT_CUDA_FAULT({.error = cudaErrorIllegalAddress, .point = Point::sync, .sticky = true},
                    fail_assert)
      << "the user's own words";
  expect_working_cuda();
}

TEST_F(Fails, WhenNothingFaults) {
  EXPECT_CUDA_FAULT(failed_assert(), [] {});
}

}  // namespace
}  // namespace cufault::test
