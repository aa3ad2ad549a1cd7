// Real processes, over the fake runtime. fake_worker.cpp lists the batches.

#include <csignal>
#include <fstream>
#include <thread>

#include <gmock/gmock.h>

#include <cufault/recovery.hpp>
#include <cufault/system/descriptor.hpp>
#include <cufault/system/scratch_folder.hpp>

#include "event_recorder.hpp"

namespace cufault::recovery {
namespace {

using testing::HasSubstr;
constexpr Seconds long_enough{60};

class Supervising : public testing::Test {
 protected:
  Supervisor& start(WorkerOptions workers = {}, LadderOptions ladder = {}) {
    workers.command = {FAKE_WORKER, scratch.path()};
    ladder.cpu = [](std::string_view) { return "cpu"; };
    supervisor = std::make_unique<Supervisor>(reporter, workers, ladder);
    return *supervisor;
  }

  void script(const char* file, const char* step) { std::ofstream(scratch.path() / file) << step; }
  Answer submit(std::string_view batch) { return supervisor->submit(batch); }
  int worker() { return std::stoi(submit("pid").result); }
  Event first(EventKind kind) { return recorder.of(kind, 1).at(0); }

  ScratchFolder scratch;
  Reporter reporter;
  test::EventRecorder recorder{reporter};
  std::unique_ptr<Supervisor> supervisor;
};

TEST_F(Supervising, BytesCrossUnchangedAndNoWorkerOutlivesIt) {
  ASSERT_TRUE(start().wait_until_ready(long_enough));
  for (const std::string& batch :
       {std::string(), std::string("\0\n\xff", 3), std::string(5'000'000, 'x')}) {
    const Answer answer = submit(batch);
    EXPECT_EQ(answer.outcome, Outcome::gpu);
    EXPECT_TRUE(answer.result == batch);
  }
  EXPECT_TRUE(supervisor->gpu_is_usable());
  EXPECT_EQ(reporter.counters().ready_workers, 2);
  EXPECT_EQ(reporter.counters().wanted_workers, 2);
  EXPECT_EQ(reporter.counters().calls, (2 * 3) + 3U);  // At each start, and a wait for each batch.

  supervisor.reset();
  for (const Event& ready : recorder.of(EventKind::worker_ready, 2)) {
    EXPECT_NE(kill(ready.process, 0), 0);
  }
  EXPECT_EQ(reporter.counters().ready_workers, 0);
  EXPECT_EQ(reporter.counters().wanted_workers, 0);
  EXPECT_TRUE(recorder.of(EventKind::worker_lost).empty());
}

TEST_F(Supervising, ATransientErrorOrAMistakeKeepsTheWorker) {
  start();
  const int before = worker();
  EXPECT_EQ(submit("once call 2").recovered_by, Tier::retry);
  EXPECT_THAT(submit("call 1").reason, HasSubstr("call: cudaErrorInvalidValue (mistake)"));
  EXPECT_THAT(submit("unchecked 9").reason, HasSubstr("cudaErrorInvalidConfiguration"));
  EXPECT_EQ(submit("throw").reason, "bad batch");
  EXPECT_EQ(worker(), before);
}

TEST_F(Supervising, TheStandbyTakesOverHoweverTheWorkerIsLost) {
  start();
  for (const char* batch : {"once fault 700", "once swallow 710", "once crash", "once garble"}) {
    ASSERT_TRUE(supervisor->wait_until_ready(long_enough));
    const int before = worker();
    const Answer answer = submit(batch);
    EXPECT_EQ(answer.recovered_by, Tier::standby) << batch;
    EXPECT_NE(std::stoi(answer.result), before);
  }
  const Event error = first(EventKind::error);
  EXPECT_THAT(error.message, HasSubstr("cudaErrorIllegalAddress (sticky); in flight: kernel"));
  EXPECT_EQ(error.batch, 2U);
  EXPECT_NE(error.process, getpid());
  EXPECT_THAT(first(EventKind::worker_lost).message, HasSubstr("killed by signal 9"));
  EXPECT_THAT(recorder.of(EventKind::worker_lost, 2).at(1).message, HasSubstr("protocol"));
}

TEST_F(Supervising, TheStandbyGetsTheMemoryThatTheLostWorkerHeld) {
  ASSERT_TRUE(start().wait_until_ready(long_enough));
  EXPECT_EQ(submit("hog once fault 700").recovered_by, Tier::standby);
}

TEST_F(Supervising, AProgramThatAWorkerRunsIsNoWorker) {
  start();
  EXPECT_EQ(submit("child_is_worker").result, "clear");
}

TEST_F(Supervising, WithoutAStandbyTheBatchWaitsForARestart) {
  start({.standbys = 0});
  EXPECT_EQ(submit("once fault 700").recovered_by, Tier::restart);
}

TEST_F(Supervising, AWorkerThatHangsIsKilled) {
  start({.batch_timeout = Seconds(2)});
  const int before = worker();
  EXPECT_NE(std::stoi(submit("once hang").result), before);
  EXPECT_EQ(first(EventKind::worker_lost).message, "the worker gave no answer in 2 s");
}

TEST_F(Supervising, AWorkerThatCannotBeKilledIsReportedAndKeepsItsPlace) {
  start({.standbys = 0, .batch_timeout = Seconds(2), .kill_timeout = Seconds(0.2)},
        {.wait_for_worker = long_enough, .breaker = {.cooldown = Seconds(0)}});
  const int stuck = worker();
  const int reaper = std::stoi(submit("reaper").result);
  kill(reaper, SIGSTOP);  // It passes no signal on, which looks like a worker stuck in the driver.
  EXPECT_EQ(submit("hang").outcome, Outcome::cpu);
  std::this_thread::sleep_for(Seconds(1));  // In which a successor would get ready.
  EXPECT_EQ(recorder.of(EventKind::worker_ready).size(), 1U);
  kill(reaper, SIGCONT);

  EXPECT_EQ(first(EventKind::worker_stuck).process, stuck);
  EXPECT_THAT(first(EventKind::breaker_opened).message, HasSubstr("could not be killed"));
  ASSERT_EQ(recorder.of(EventKind::worker_ready, 2).size(), 2U);
  EXPECT_NE(kill(reaper, 0), 0) << "it is left a zombie";
  EXPECT_EQ(submit("x").outcome, Outcome::gpu);
}

TEST_F(Supervising, AWorkerThatStopsReadingCannotHoldALargeBatch) {
  start({.batch_timeout = Seconds(2)});
  kill(worker(), SIGSTOP);
  EXPECT_EQ(submit(std::string(2'000'000, 'x')).result.size(), 2'000'000U);
}

TEST_F(Supervising, AnIdleWorkerThatIsKilledIsReplacedAutomatically) {
  ASSERT_TRUE(start().wait_until_ready(long_enough));
  const int victim = worker();
  kill(victim, SIGKILL);
  EXPECT_EQ(first(EventKind::worker_lost).process, victim);
  EXPECT_EQ(recorder.of(EventKind::worker_ready, 3).size(), 3U);
  EXPECT_EQ(submit("x").recovered_by, std::nullopt);
}

TEST_F(Supervising, APoisonedBatchIsSetAsideAndTheNextIsAnswered) {
  start();
  EXPECT_THAT(submit("fault 710").reason, HasSubstr("it cost 3 workers"));
  EXPECT_EQ(recorder.of(EventKind::error).size(), 3U);
  EXPECT_EQ(submit("x").outcome, Outcome::gpu);
}

TEST_F(Supervising, AFaultLeavesACoreDumpUntilThereAreEnough) {
  start({.standbys = 0, .core_dumps = scratch.path() / "dumps"});
  EXPECT_EQ(submit("once dump").recovered_by, Tier::restart);
  EXPECT_TRUE(std::filesystem::is_regular_file(first(EventKind::core_dump).path));
  EXPECT_EQ(first(EventKind::core_dump).batch, 1U);
  EXPECT_EQ(submit("dump").result, "not asked to");
}

TEST_F(Supervising, NoAnswerIsTakenFromAWorkerThatHasDumpedCore) {
  start({.batch_timeout = Seconds(2), .core_dumps = scratch.path() / "dumps"});
  EXPECT_NE(submit("once dump and go on").result, "dump and go on");
}

TEST_F(Supervising, SurvivesAStandardErrorThatIsStalledOrClosed) {
  const Descriptor original(dup(STDERR_FILENO));
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  dup2(Descriptor(ends[1]).get(), STDERR_FILENO);
  const auto log = reporter.subscribe(json_lines(STDERR_FILENO));
  start();
  EXPECT_EQ(submit("flood").result, "flood");
  EXPECT_EQ(submit("once call 2").recovered_by, Tier::retry);
  EXPECT_GE(reporter.counters().failed_deliveries, 2U);
  close(ends[0]);
  EXPECT_EQ(submit("flood").result, "flood");
  supervisor.reset();
  close(STDERR_FILENO);
  EXPECT_THROW(start(), std::system_error);
  dup2(original.get(), STDERR_FILENO);
}

TEST_F(Supervising, TheCpuAnswersUntilAWorkerStartsAgain) {
  script("start", "call 100");
  EXPECT_FALSE(start({}, {.breaker = {.cooldown = Seconds(0)}}).wait_until_ready(long_enough));
  EXPECT_EQ(submit("x").outcome, Outcome::cpu);
  EXPECT_THAT(first(EventKind::breaker_opened).message, HasSubstr("cudaErrorNoDevice"));
  EXPECT_FALSE(supervisor->gpu_is_usable());

  script("start", "");
  first(EventKind::worker_ready);
  EXPECT_TRUE(supervisor->gpu_is_usable());
  EXPECT_EQ(submit("x").outcome, Outcome::gpu);
}

TEST_F(Supervising, AWrongProbeKeepsTheBreakerOpen) {
  script("probe", "");
  ASSERT_TRUE(start({}, {.breaker = {.cooldown = Seconds(0)}}).wait_until_ready(long_enough));
  EXPECT_EQ(submit("once call 214").outcome, Outcome::cpu);
  script("probe", "throw");
  EXPECT_EQ(submit("x").outcome, Outcome::cpu);
  EXPECT_THAT(first(EventKind::probe_failed).message, HasSubstr("bad batch"));
}

TEST_F(Supervising, EachWayOfNotStartingIsNamed) {
  for (const auto& [step, cause] : {std::pair("hang", "it was not ready in 1 s"),
                                    {"crash", "it was killed by signal 9"},
                                    {"supervise", "it exited with status 1"}}) {
    script("start", step);
    test::EventRecorder now(reporter);
    start({.standbys = 0, .start_timeout = Seconds(step[0] == 'h' ? 1 : 60)});
    EXPECT_THAT(now.of(EventKind::worker_not_started, 1).at(0).message, HasSubstr(cause));
    supervisor.reset();
  }
  script("start", "");
  start({.environment = {{"CUFAULT_CHECK_LEVEL", "x"}}});
  EXPECT_FALSE(supervisor->wait_until_ready(long_enough));
  EXPECT_THAT(recorder.of(EventKind::worker_not_started).back().message, HasSubstr("CHECK_LEVEL"));
}

TEST_F(Supervising, BadOptionsAreRefusedBeforeAnyProcessStarts) {
  EXPECT_THROW(start({.standbys = -1}), std::invalid_argument);
  EXPECT_THROW(start({.batch_timeout = Seconds(0)}), std::invalid_argument);
  EXPECT_THROW(start({}, {.strikes = 1}), std::invalid_argument);
  EXPECT_THROW(Supervisor(reporter, {.command = {"sh"}}), std::invalid_argument);
  EXPECT_THROW(start({.core_dumps = scratch.path() / "%p"}), std::invalid_argument);
  EXPECT_THROW(serve({}), std::logic_error);
}

TEST_F(Supervising, ThreadsGetTheirOwnResultsAmongFaults) {
  start({}, {.breaker = {.most_error_rate = 1}});
  std::atomic<int> right{0};
  const auto use = [&](int thread) {
    for (int round = 0; round < 100; ++round) {
      const std::string batch = std::to_string((thread * 1000) + round);
      right += submit(batch).result == batch ? 1 : 0;
      static_cast<void>(supervisor->gpu_is_usable());
      if (round % 40 == 0) {
        right += submit("once fault 700 " + batch).recovered_by ? 1 : 0;
      }
    }
  };
  {
    const std::array threads{std::jthread(use, 1), std::jthread(use, 2), std::jthread(use, 3)};
  }
  EXPECT_EQ(right, 309);
}

}  // namespace
}  // namespace cufault::recovery
