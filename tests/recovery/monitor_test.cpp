#include <cstdlib>
#include <thread>

#include <gmock/gmock.h>

#include <cufault/recovery.hpp>

#include "event_recorder.hpp"
#include "fake_runtime.hpp"

namespace cufault::recovery {
namespace {

using test::refuse;
using test::runtime;
using test::stream_with_id;
using testing::ElementsAre;
using testing::HasSubstr;

Failure failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const OperationError& error) {
    return error.failure();
  }
  return {};
}

std::vector<std::string> in_flight(const Failure& failure) {
  std::vector<std::string> names;
  std::ranges::transform(failure.in_flight, std::back_inserter(names), &Operation::name);
  return names;
}

void fault() { runtime().queued_fault = cudaErrorAssert; }

class Watching : public testing::Test {
 protected:
  void TearDown() override { runtime().reset(); }

  Reporter reporter;
  test::EventRecorder recorder{reporter};
  Monitor monitor{reporter, {.level_variable = ""}};
  WatchedStream stream{monitor, stream_with_id(7)};
};

TEST_F(Watching, AnErrorCarriesItsContext) {
  runtime().device = 3;
  WatchedStream other(monitor, stream_with_id(9));
  runtime().device = 0;
  const Time before = time_now();
  const int line = __LINE__ + 1;
  const Failure failure = failure_of([&] { other.run("fill", [] { return cudaErrorTimeout; }); });
  EXPECT_EQ(failure, (Failure{.code = cudaErrorTimeout,
                              .error_class = ErrorClass::transient,
                              .operation = "fill",
                              .file = __FILE__,
                              .line = line,
                              .stream = 9,
                              .device = 3,
                              .thread = gettid(),
                              .time = std::clamp(failure.time, before, time_now())}));
  EXPECT_EQ(recorder.of(EventKind::error).at(0).failure, failure);
}

TEST_F(Watching, AFaultNamesWhatNoSyncHasCovered) {
  WatchedStream quiet(monitor, stream_with_id(9));
  quiet.run("culprit", [] {});
  std::this_thread::sleep_for(std::chrono::milliseconds(30));  // The ring's clock is coarse.
  for (int count = 0; count < 1000; ++count) {
    stream.run("finished", [] {});
  }
  stream.sync();
  stream.run("bystander", fault);
  const Failure failure = failure_of([&] { stream.sync(); });
  EXPECT_THAT(in_flight(failure), ElementsAre("culprit", "bystander"));
  EXPECT_EQ(failure.more_in_flight, 0U);
  EXPECT_THAT(to_string(failure),
              testing::EndsWith("sync: cudaErrorAssert (sticky); in flight: culprit, bystander"));
}

TEST_F(Watching, ItCountsThoseInFlightThatItDoesNotName) {
  for (int count = 0; count < 100; ++count) {
    stream.run(std::to_string(count), fault);
  }
  const Failure failure = failure_of([&] { monitor.sync_device(); });
  EXPECT_EQ(in_flight(failure).front(), "68");
  EXPECT_EQ(failure.more_in_flight, 68U);
  EXPECT_EQ(failure.stream, std::nullopt);
}

TEST_F(Watching, ADeviceSyncCoversOnlyThatDevicesStreams) {
  runtime().device = 1;
  WatchedStream other(monitor, stream_with_id(9));
  runtime().device = 0;
  other.run("elsewhere", [] {});
  stream.run("here", [] {});
  monitor.sync_device();
  fault();
  EXPECT_THAT(in_flight(failure_of([&] { stream.sync(); })), ElementsAre("elsewhere"));
}

TEST_F(Watching, AHandledErrorIsNotAttributedToTheNextLaunch) {
  EXPECT_THROW(monitor.check(refuse(cudaErrorMemoryAllocation), "allocate"), Error);
  EXPECT_EQ(stream.run("launch", [] { return 5; }), 5);
}

TEST_F(Watching, AFailedLaunchIsNotHiddenByALaterCallThatSucceeds) {
  const auto work = [] {
    refuse(cudaErrorInvalidConfiguration);
    return cudaSuccess;
  };
  EXPECT_EQ(failure_of([&] { stream.run("both", work); }).code, cudaErrorInvalidConfiguration);
}

TEST_F(Watching, CallsAreCountedAtEveryLevel) {
  for (const Level level : all_values<Level>()) {
    monitor.set_level(level);
    const std::uint64_t before = reporter.counters().calls;
    stream.run("work", [] {});
    stream.sync();
    EXPECT_EQ(reporter.counters().calls - before, 2U) << name_of(level);
  }
}

TEST_F(Watching, AThrownErrorIsReportedOnceAndOthersPassThrough) {
  const Failure failure = failure_of([&] {
    stream.run("outer", [&] { stream.run("inner", [] { check(cudaErrorInvalidValue, "copy"); }); });
  });
  EXPECT_EQ(failure.operation, "inner");
  EXPECT_THAT(failure.detail, HasSubstr("copy"));
  EXPECT_THROW(stream.run("other", [] { throw std::range_error(""); }), std::range_error);
  EXPECT_EQ(recorder.of(EventKind::error).size(), 1U);
}

TEST_F(Watching, EachLevelChecksMore) {
  const auto refused = [] { refuse(cudaErrorInvalidValue); };
  monitor.set_level(Level::off);
  EXPECT_NO_THROW(stream.run("launch", refused));
  EXPECT_THROW(stream.run("call", [] { return cudaErrorInvalidValue; }), OperationError);

  monitor.set_level(Level::launch);
  EXPECT_THROW(stream.run("launch", refused), OperationError);
  stream.sync();
  EXPECT_NO_THROW(stream.run("kernel", fault));

  monitor.set_level(Level::sync);
  EXPECT_EQ(failure_of([&] { stream.run("kernel", fault); }).operation, "kernel");
}

TEST_F(Watching, TheSyncLevelLeavesACaptureAlone) {
  monitor.set_level(Level::sync);
  runtime().is_capturing = true;
  stream.run("captured", [] {});
  EXPECT_EQ(runtime().waits, 0);
}

// NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread.
TEST_F(Watching, AVariableChoosesTheLevel) {
  setenv("CUFAULT_CHECK_LEVEL", "sync", 1);
  EXPECT_EQ(Monitor(reporter, {.level = Level::off}).level(), Level::sync);
  setenv("CUFAULT_CHECK_LEVEL", "1", 1);
  EXPECT_THAT([&] { const Monitor refused(reporter); },
              testing::ThrowsMessage<std::invalid_argument>(
                  "CUFAULT_CHECK_LEVEL is '1', and must be one of: off, launch, sync"));
  unsetenv("CUFAULT_CHECK_LEVEL");
  EXPECT_EQ(Monitor(reporter).level(), Level::launch);
}
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(Watching, IsThreadSafe) {
  const std::uint64_t before = reporter.counters().calls;
  const auto use = [&] {
    for (int round = 0; round < 50; ++round) {
      WatchedStream own(monitor, stream_with_id(9));  // Two calls.
      own.run("own", [] {});
      stream.run("shared", [] {});
      failure_of([&] { own.run("refused", [] { return cudaErrorMemoryAllocation; }); });
      monitor.sync_device();
    }
  };
  {
    const std::array threads{std::jthread(use), std::jthread(use), std::jthread(use)};
  }
  EXPECT_EQ(recorder.of(EventKind::error).size(), 150U);
  EXPECT_EQ(reporter.counters().calls - before, 150U * 6);
}

}  // namespace
}  // namespace cufault::recovery
