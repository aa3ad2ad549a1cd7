#include <gtest/gtest.h>

#include "support/observations.hpp"

namespace cufault::test {
namespace {

bool pending(std::vector<Step> steps, GpuUse use = GpuUse::always) {
  return gpu_work_pending({.steps = std::move(steps)}, use);
}

TEST(GpuWorkPending, FromALaunchUntilASyncReturns) {
  EXPECT_FALSE(pending({}));
  EXPECT_TRUE(pending({running(Point::launch)}));
  EXPECT_TRUE(pending({succeeded(Point::launch), succeeded(Point::call)}));
  EXPECT_TRUE(pending({succeeded(Point::launch), running(Point::sync)}));
  EXPECT_FALSE(pending({succeeded(Point::launch), succeeded(Point::sync)}));
  EXPECT_TRUE(pending({succeeded(Point::sync), succeeded(Point::launch)}));
}

TEST(GpuWorkPending, FromACallThatMayHaveLaunchedSome) {
  EXPECT_TRUE(pending({succeeded(Point::call)}));
  EXPECT_FALSE(pending({succeeded(Point::call), succeeded(Point::sync), succeeded(Point::result)}));
  EXPECT_TRUE(pending({running(Point::call)}));
  EXPECT_FALSE(pending({running(Point::call)}, GpuUse::never));
  EXPECT_TRUE(gpu_work_pending({.stickiness_check_begun = true}, GpuUse::always));
}

TEST(GpuWorkPending, NotOnceTheCaseHasFinished) {
  EXPECT_FALSE(gpu_work_pending(finished({failed(Point::launch, 1)}), GpuUse::always));
}

TEST(Detected, OnlyIfSomethingReportedTheMistake) {
  EXPECT_TRUE(detected(finished({failed(Point::sync, assert_failed)})));
  EXPECT_FALSE(detected(finished({failed(Point::result, 0)})));
  EXPECT_FALSE(detected(finished({succeeded(Point::sync)})));
}

}  // namespace
}  // namespace cufault::test
