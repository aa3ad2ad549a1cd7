#include <atomic>
#include <latch>
#include <stdexcept>

#include <gtest/gtest.h>

#include <cufault/machine/scheduler.hpp>

namespace cufault {
namespace {

TEST(Schedule, RunsAsManyAtOnceAsAskedAndAloneTasksByThemselves) {
  constexpr int jobs = 3;
  std::latch all_running(jobs);
  std::atomic<int> running = 0;
  std::vector<int> seen_by_alone;
  const Task together{.work = [&] {
    ++running;
    all_running.arrive_and_wait();
    --running;
  }};
  const Task alone{.work = [&] { seen_by_alone.push_back(running); }, .alone = true};
  StopFlag stop;
  schedule({together, alone, together, alone, together}, jobs, stop);
  EXPECT_EQ(seen_by_alone, (std::vector{0, 0}));
}

TEST(Schedule, StartsNothingAfterAStop) {
  StopFlag stop;
  int started = 0;
  const Task stopping{.work = [&] {
    ++started;
    stop.raise();
  }};
  schedule({stopping, stopping, {.work = stopping.work, .alone = true}}, 1, stop);
  EXPECT_EQ(started, 1);
}

TEST(Schedule, PassesOnAnExceptionAndStopsTheRest) {
  StopFlag stop;
  EXPECT_THROW(schedule({{.work = [] { throw std::range_error("x"); }}}, 4, stop),
               std::range_error);
  EXPECT_TRUE(stop.raised());
}

}  // namespace
}  // namespace cufault
