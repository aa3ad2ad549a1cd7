#include "ladder/ladder.hpp"

#include <cstring>
#include <thread>

#include <gmock/gmock.h>

#include "event_recorder.hpp"
#include "support/property.hpp"

namespace cufault::recovery {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Each attempt takes a letter of the script, and a second: (a)nswered, answered after a (w)ait for
/// the worker, (t)ransient, (m)istake, (s)ticky, (h)ardware, (n)o worker. Then all are answered.
class FakeWorkers final : public Workers {
 public:
  Attempt attempt(const Request& request) override {
    const char letter = asked.size() < script.size() ? script[asked.size()] : 'a';
    asked += request.batch ? 'b' : 'p';
    ++seconds;
    if (letter == 'a' || letter == 'w') {
      return {.text = "gpu " + std::string(request.bytes), .waited_for_worker = letter == 'w'};
    }
    const std::size_t error_class = std::string_view("tmsh").find(letter);
    return {
        .status = letter == 'n' ? Attempt::Status::no_worker : Attempt::Status::failed,
        .text = std::string("failure ") + letter,
        .error_class = letter == 'n' ? ErrorClass::sticky : static_cast<ErrorClass>(error_class),
        .failed_at = now()};
  }

  void replace() override { ++replaced; }
  void dismiss_retired() override { dismissed_after = asked.size(); }
  void wait_for_retired(Seconds /*timeout*/) override { dismiss_retired(); }
  [[nodiscard]] Instant now() const override { return Instant(Seconds(seconds)); }
  void pause(Seconds duration) override { pauses.push_back(duration.count()); }

  std::string script;
  std::string asked;  ///< (b)atch or (p)robe.
  std::atomic<int> seconds{0};
  std::vector<double> pauses;
  int replaced = 0;
  std::size_t dismissed_after = 0;
};

std::string on_cpu(std::string_view batch) {
  if (batch == "bad") {
    throw std::invalid_argument("the CPU refuses it");
  }
  return "cpu " + std::string(batch);
}

struct Rig {
  explicit Rig(std::string script, LadderOptions options = {.cpu = on_cpu})
      : ladder(reporter, workers, std::move(options)) {
    workers.script = std::move(script);
  }

  Reporter reporter;
  test::EventRecorder recorder{reporter};
  FakeWorkers workers;
  Ladder ladder;
};

TEST(Ladder, SaysNothingOfAHealthyBatch) {
  Rig rig("");
  const Answer answer = rig.ladder.submit("x");
  EXPECT_EQ(answer.result, "gpu x");
  EXPECT_EQ(answer.batch, 1U);
  EXPECT_EQ(answer.recovered_by, std::nullopt);
  EXPECT_TRUE(rig.recorder.of(EventKind::recovered).empty());
}

TEST(Ladder, ReportsTheHighestTierAndTheTimeFromTheFirstFailure) {
  for (const auto& [script, tier] : {std::pair("tta", Tier::retry),
                                     {"sa", Tier::standby},
                                     {"tsta", Tier::standby},
                                     {"sw", Tier::restart},
                                     {"tttt", Tier::cpu},
                                     {"sn", Tier::cpu},
                                     {"h", Tier::cpu}}) {
    Rig rig(script);
    const Answer answer = rig.ladder.submit("x");
    EXPECT_EQ(answer.recovered_by, tier) << script;
    EXPECT_EQ(answer.result, tier == Tier::cpu ? "cpu x" : "gpu x");
    EXPECT_EQ(answer.reason, "");
    EXPECT_EQ(rig.workers.asked, std::string(std::strlen(script), 'b'));
    EXPECT_EQ(rig.workers.dismissed_after, std::strlen(script));
    EXPECT_EQ(rig.recorder.of(EventKind::recovered).at(0).duration,
              Seconds(std::strlen(script) - 1));
  }
}

TEST(Ladder, PausesLongerBeforeEachRetry) {
  Rig rig("tttt");
  rig.ladder.submit("x");
  EXPECT_THAT(rig.workers.pauses, ElementsAre(0.001, 0.002, 0.004));
}

TEST(Ladder, NeverRetriesAMistakeOrCountsItAgainstTheGpu) {
  Rig rig("maa", {.cpu = on_cpu, .breaker = {.most_error_rate = 0}});
  const Answer answer = rig.ladder.submit("x");
  EXPECT_EQ(answer.outcome, Outcome::set_aside);
  EXPECT_EQ(answer.reason, "failure m");
  EXPECT_EQ(rig.ladder.submit("x").outcome, Outcome::gpu);
  EXPECT_EQ(rig.workers.asked, "bpb");
}

TEST(Ladder, BlamesTheWorkerForAMistakeThatItsProbeMakesToo) {
  Rig rig("mma");
  EXPECT_EQ(rig.ladder.submit("x").recovered_by, Tier::standby);
  EXPECT_EQ(rig.workers.asked, "bpb");
}

TEST(Ladder, ReportsWhyTheProbeAfterAMistakeFailed) {
  Rig rig("msa");
  rig.ladder.submit("x");
  const Event event = rig.recorder.of(EventKind::probe_failed).at(0);
  EXPECT_EQ(event.message,
            "a worker refused a batch (failure m), and then failed its probe: failure s");
  EXPECT_EQ(event.batch, 1U);
}

TEST(Ladder, SetsAsideABatchThatKeepsFaultingAndRemembersIt) {
  Rig rig("sstas");
  EXPECT_EQ(rig.ladder.submit("x").reason, "it cost 3 workers on a healthy GPU: failure s");
  EXPECT_EQ(rig.workers.asked, "bbppb");
  EXPECT_THAT(rig.ladder.submit("x").reason, HasSubstr("the same as batch 1"));
  EXPECT_EQ(rig.workers.asked, "bbppb");
  EXPECT_EQ(rig.ladder.submit("y").outcome, Outcome::gpu);
  EXPECT_EQ(rig.recorder.of(EventKind::set_aside).size(), 2U);
  rig.workers.seconds += 3600;
  EXPECT_EQ(rig.ladder.submit("x").outcome, Outcome::gpu);
}

TEST(Ladder, CountsAWaitForTheLastProbeAsARestart) {
  EXPECT_EQ(Rig("sswa").ladder.submit("x").recovered_by, Tier::restart);
}

TEST(Ladder, RemembersTheLostWorkersOfABatchThatRanOutOfWorkers) {
  Rig rig("ssnaas");
  EXPECT_EQ(rig.ladder.submit("x").outcome, Outcome::cpu);
  rig.workers.seconds += 5;
  EXPECT_THAT(rig.ladder.submit("x").reason, HasSubstr("it cost 3 workers"));
  EXPECT_EQ(rig.workers.asked, "bbpppb");
}

TEST(Ladder, RemembersTheLostWorkersOfABatchThatRanOutOfMemory) {
  Rig rig("sttttsas");
  EXPECT_EQ(rig.ladder.submit("x").outcome, Outcome::cpu);
  EXPECT_THAT(rig.ladder.submit("x").reason, HasSubstr("it cost 3 workers"));
  EXPECT_EQ(rig.workers.asked, "bbbbbbpb");
}

TEST(Ladder, ForgetsAFailedBatchThatGetsItsResult) {
  Rig rig("snaaa");
  rig.ladder.submit("x");
  rig.workers.seconds += 5;
  rig.ladder.submit("x");
  rig.workers.script = "snaasa";
  EXPECT_EQ(rig.ladder.submit("x").outcome, Outcome::gpu);
  EXPECT_EQ(rig.workers.asked, "bbpbbb");
}

TEST(FailedBatches, TheOldestMakeRoom) {
  FailedBatches failed;
  for (std::uint64_t number = 0; number <= FailedBatches::capacity; ++number) {
    failed.note(std::to_string(number), {3, number}, {});
  }
  EXPECT_EQ(failed.find("0", {}).lost_workers, 0);
  EXPECT_EQ(failed.find("1", {}).batch, 1U);
}

TEST(Ladder, BlamesTheGpuIfTheProbeFaultsToo) {
  Rig rig("sss");
  EXPECT_EQ(rig.ladder.submit("x").result, "cpu x");
  EXPECT_THAT(rig.recorder.of(EventKind::breaker_opened).at(0).message,
              HasSubstr("probe failed too"));
  rig.workers.seconds += 5;
  EXPECT_EQ(rig.ladder.submit("x").result, "gpu x");
}

TEST(Ladder, OpensTheBreakerIfEveryBatchLooksPoisoned) {
  Rig rig("sassas",
          {.strikes = 2, .cpu = on_cpu, .breaker = {.most_error_rate = 0.1, .window = 10}});
  rig.ladder.submit("x");
  rig.ladder.submit("y");
  EXPECT_EQ(rig.ladder.submit("z").outcome, Outcome::cpu);
}

TEST(Ladder, KeepsWorkFromTheGpuUntilAProbeIsHealthy) {
  Rig rig("tatas", {.cpu = on_cpu, .breaker = {.most_error_rate = 0.1, .window = 10}});
  rig.ladder.submit("x");
  EXPECT_EQ(rig.ladder.submit("x").outcome, Outcome::gpu);
  EXPECT_EQ(rig.recorder.of(EventKind::breaker_opened).at(0).message,
            "the breaker opened: 2 of the last 10 batches met an error");
  EXPECT_EQ(rig.workers.replaced, 1);

  const Answer spared = rig.ladder.submit("x");
  EXPECT_EQ(spared.outcome, Outcome::cpu);
  EXPECT_EQ(spared.recovered_by, std::nullopt);
  EXPECT_EQ(rig.ladder.submit("bad").reason, "the CPU refuses it");
  rig.workers.seconds += 5;
  EXPECT_EQ(rig.ladder.submit("x").outcome, Outcome::cpu);
  EXPECT_EQ(rig.recorder.of(EventKind::probe_failed).size(), 1U);
  EXPECT_EQ(rig.reporter.counters().open_breakers, 1);

  rig.workers.seconds += 10;
  EXPECT_TRUE(rig.ladder.accepts_work());
  EXPECT_EQ(rig.reporter.counters().open_breakers, 0);
  EXPECT_EQ(rig.workers.asked, "bbbbpp");
}

TEST(Ladder, TheCpuDoesNotWaitForAnotherThreadsProbe) {
  Rig rig("hs", {.cpu = on_cpu, .breaker = {.cooldown = Seconds(0)}});
  rig.ladder.submit("x");
  std::string meanwhile;
  const auto during_the_probe = rig.reporter.subscribe([&](const Event& /*probe_failed*/) {
    std::jthread([&] { meanwhile = rig.ladder.submit("y").result; }).join();
  });
  EXPECT_FALSE(rig.ladder.accepts_work());
  EXPECT_EQ(meanwhile, "cpu y");
}

TEST(Ladder, WithoutACpuSaysWhyThereIsNoAnswer) {
  Rig rig("h", {});
  EXPECT_EQ(rig.ladder.submit("x").outcome, Outcome::unavailable);
  EXPECT_EQ(rig.ladder.submit("x").reason, "the breaker is open: failure h");
  EXPECT_EQ(rig.recorder.of(EventKind::unavailable).size(), 2U);
}

TEST(Ladder, GivesEachBatchItsOwnResultOrReportsIt) {
  test::expect_property([] {
    const auto script =
        *rc::gen::container<std::string>(rc::gen::elementOf(std::string("aawttmsssshn")));
    Rig rig(script, {.cpu = on_cpu, .breaker = {.cooldown = Seconds(0)}});
    std::size_t set_aside = 0;
    for (int number = 0; rig.workers.asked.size() < script.size(); ++number) {
      const std::size_t before = rig.workers.asked.size();
      const std::string batch = std::to_string(number);
      const Answer answer = rig.ladder.submit(batch);
      RC_ASSERT(rig.workers.asked.size() - before <= 32U);  // 3 tries and 5 probes, each retried.
      if (answer.has_result()) {
        RC_ASSERT(answer.result == std::string(name_of(answer.outcome)) + " " + batch);
      } else {
        RC_ASSERT(script.substr(before, rig.workers.asked.size() - before).find_first_of("ms") !=
                  std::string::npos);
        ++set_aside;
      }
    }
    RC_ASSERT(rig.recorder.of(EventKind::set_aside).size() == set_aside);
  });
}

TEST(Ladder, ServesManyThreads) {
  std::string script;
  for (int count = 0; count < 100; ++count) {
    script += "aatasah";
  }
  Rig rig(script, {.cpu = on_cpu, .breaker = {.cooldown = Seconds(0)}});
  std::atomic<int> right{0};
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int number = 0; number < 200; ++number) {
          right +=
              rig.ladder.submit(std::to_string(number)).result.substr(4) == std::to_string(number)
                  ? 1
                  : 0;
          rig.ladder.accepts_work();
        }
      });
    }
  }
  EXPECT_EQ(right, 800);
}

}  // namespace
}  // namespace cufault::recovery
