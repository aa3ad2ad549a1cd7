#include <csignal>

#include <gmock/gmock.h>

#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/sweep/messages.hpp>
#include <cufault/sweep/site_result.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;

ListedSite site_at(std::uint64_t offset, int line, CallKind kind = CallKind::alloc) {
  return {{.id = offset,
           .kind = kind,
           .stack = {{.module = "solver", .offset = offset, .file = "main.cu", .line = line}}}};
}

template <SharedCounters Counters>
void set_counters(ShimLog& log, const Counters& counters) {
  log.counter_files[Counters::key].assign(reinterpret_cast<const char*>(&counters),
                                          sizeof counters);
}

ProgramRun run_that(ProcessStatus ending, int code = 0, std::uint64_t fired = 1) {
  ProgramRun run{.end = {.ending = ending, .code = code}};
  set_counters(run.log, InjectCounters{{{{.fired = fired}}}});
  return run;
}

ShimLog clean_run(std::uint64_t free, std::uint64_t taken, bool exclusive = false) {
  ShimLog log{.gpu = GpuFacts{.memory = free, .exclusive = exclusive}};
  set_counters(log, SiteListCounters{.min_free_memory = taken < free ? free - taken : 1});
  return log;
}

int exit_code_of(const std::vector<SiteClass>& outcomes, std::set<SiteClass> allowed = {}) {
  std::vector<SiteResult> results;
  results.reserve(outcomes.size());
  for (const SiteClass outcome : outcomes) {
    results.push_back({.outcome = outcome});
  }
  return conclude_sweep(results, {.allowed = std::move(allowed)}).exit_code;
}

std::vector<std::uint64_t> chosen_ids(const std::vector<ListedSite>& listed, CallKind kind) {
  std::vector<std::uint64_t> ids;
  for (const CallSite& site : choose_sites(listed, {.calls = {kind}})) {
    ids.push_back(site.id);
  }
  return ids;
}

TEST(ChooseSites, KeepsTheChosenKindsOnceEachInTheOrderOfTheirFirstCalls) {
  const std::vector listed{site_at(3, 30), site_at(2, 20, CallKind::sync), site_at(1, 10),
                           site_at(3, 30)};
  EXPECT_THAT(chosen_ids(listed, CallKind::alloc), ElementsAre(3, 1));
}

TEST(ChooseSites, OnlyAKernelsLaunchesFromOneKnownLineAreMerged) {
  const auto launch = [](std::uint64_t offset, int line, const char* kernel) {
    ListedSite listed = site_at(offset, line, CallKind::launch);
    listed.site.kernel = kernel;
    return listed;
  };
  const std::vector launches{launch(1, 10, "scale"), launch(2, 10, "scale"), launch(3, 10, "shift"),
                             launch(4, 11, "scale"), launch(5, 0, "scale"),  launch(6, 0, "scale")};
  EXPECT_THAT(chosen_ids(launches, CallKind::launch), ElementsAre(1, 3, 4, 5, 6));
  EXPECT_THAT(chosen_ids({site_at(1, 10), site_at(2, 10)}, CallKind::alloc), ElementsAre(1, 2));
}

TEST(RuleFor, FailsTheSitesFirstCallOnly) {
  expect_property([](std::uint64_t id) {
    const CallKind kind = *rc::gen::elementOf(all_values<CallKind>());
    const Rule rule = parse_rule(rule_for({.id = id, .kind = kind}, {}).text);
    RC_ASSERT(rule.kind == kind && rule.site == id && rule.effect == Effect::error);
    RC_ASSERT(fires_on(rule, 1) && !fires_on(rule, 2));
  });
}

TEST(RuleFor, LeavesCudaUsableOnlyAfterAnAllocationOrWhereAskedTo) {
  for (const CallKind kind : all_values<CallKind>()) {
    EXPECT_EQ(is_sticky(rule_for({.kind = kind}, {}).error), kind != CallKind::alloc);
    EXPECT_EQ(is_sticky(rule_for({.kind = kind}, {.refused = {CallKind::launch}}).error),
              kind != CallKind::alloc && kind != CallKind::launch);
  }
}

TEST(RuleFor, ARealFaultReplacesOnlyASimulatedKernelFault) {
  EXPECT_EQ(real_fault_rule_for({.id = 1, .kind = CallKind::sync}, {}).value_or(Rule{}).text,
            "sync:site=0000000000000001,nth=1,illegal-address");
  EXPECT_FALSE(real_fault_rule_for({.kind = CallKind::alloc}, {}));
  EXPECT_FALSE(real_fault_rule_for({.kind = CallKind::copy}, {.refused = {CallKind::copy}}));
}

TEST(Classify, OnlyAnExitIsJudged) {
  using enum ProcessStatus;
  EXPECT_EQ(classify(run_that(exited), true), SiteClass::recovered);
  EXPECT_EQ(classify(run_that(exited), false), SiteClass::ignored);
  EXPECT_EQ(classify(run_that(exited, 1), true), SiteClass::reported);
  EXPECT_EQ(classify(run_that(exited, 1), false), SiteClass::ignored);
  for (const bool is_right : {false, true}) {
    EXPECT_EQ(classify(run_that(signalled, SIGABRT), is_right), SiteClass::crashed);
    EXPECT_EQ(classify(run_that(timed_out), is_right), SiteClass::hung);
    EXPECT_EQ(classify(run_that(unkillable), is_right), SiteClass::hung);
  }
}

TEST(Classify, ACrashThatAShellPassesOnIsACrash) {
  EXPECT_EQ(classify(run_that(ProcessStatus::exited, 128 + SIGSEGV), false), SiteClass::crashed);
  EXPECT_EQ(classify(run_that(ProcessStatus::exited, 255), true), SiteClass::reported);
}

TEST(Classify, NothingIsBlamedOnAFaultThatWasNeverInjected) {
  for (const ProcessStatus ending : all_values<ProcessStatus>()) {
    EXPECT_EQ(classify(run_that(ending, SIGSEGV, 0), false), SiteClass::not_reached);
  }
}

TEST(SweepJobs, ARequestHoldsAsFarAsTheGpuTakesIt) {
  EXPECT_EQ(choose_sweep_jobs(20, 2, clean_run(80 * gibibyte, gibibyte)), 20);
  EXPECT_EQ(choose_sweep_jobs(20, 2, clean_run(80 * gibibyte, 9 * gibibyte)), 8);
  ShimLog managed = clean_run(80 * gibibyte, 0);
  set_counters(managed, SiteListCounters{.managed_bytes = 39 * gibibyte});
  EXPECT_EQ(choose_sweep_jobs(20, 2, managed), 2);
  EXPECT_EQ(choose_sweep_jobs(20, 2, clean_run(80 * gibibyte, 0, true)), 1);
}

TEST(SweepJobs, AreLimitedByCoresByMemoryAndToEight) {
  EXPECT_EQ(choose_sweep_jobs({}, 2, clean_run(80 * gibibyte, 0)), 2);
  EXPECT_EQ(choose_sweep_jobs({}, 64, clean_run(80 * gibibyte, 9 * gibibyte)), 4);
  EXPECT_EQ(choose_sweep_jobs({}, 64, clean_run(80 * gibibyte, 0)), 8);
  EXPECT_EQ(choose_sweep_jobs({}, 64, {}), 1);
}

TEST(SweepJobs, SeveralCopiesLeaveHalfOfTheCardAlone) {
  expect_property([] {
    const auto bytes = rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, 200 * gibibyte));
    const std::uint64_t free = *bytes;
    const std::uint64_t taken = *bytes / 8;
    const int jobs = choose_sweep_jobs({}, 64, clean_run(free, taken));
    RC_ASSERT(jobs == 1 || (jobs > 1 && static_cast<std::uint64_t>(jobs) * taken <= free / 2));
  });
}

TEST(ConcludeSweep, ABadClassFailsUnlessItIsAllowed) {
  using enum SiteClass;
  EXPECT_EQ(exit_code_of({recovered, reported}), exit_code::ok);
  EXPECT_EQ(exit_code_of({reported, not_reached}), exit_code::nothing_tested);
  EXPECT_EQ(exit_code_of({reported, not_reached}, {not_reached}), exit_code::ok);
  for (const SiteClass bad : {ignored, crashed, hung}) {
    EXPECT_EQ(exit_code_of({reported, bad}), exit_code::finding);
    EXPECT_EQ(exit_code_of({reported, bad}, {bad}), exit_code::ok);
  }
  EXPECT_EQ(exit_code_of({ignored, hung}, {ignored}), exit_code::finding);
}

TEST(ConcludeSweep, WithNoSiteReachedNothingWasTested) {
  EXPECT_EQ(exit_code_of({}), exit_code::nothing_tested);
  EXPECT_EQ(exit_code_of({SiteClass::not_reached}), exit_code::nothing_tested);
  for (const CallKind kind : {CallKind::init, CallKind::module}) {
    const SiteResult start{.site = {.kind = kind}, .outcome = SiteClass::reported};
    EXPECT_EQ(conclude_sweep({start, {}}, {.allowed = {SiteClass::not_reached}}).exit_code,
              exit_code::nothing_tested);
  }
}

TEST(ConcludeSweep, ARunThatFailsBeforeItsSiteIsNoPass) {
  const SiteResult aborted{.end = {.ending = ProcessStatus::signalled}};
  EXPECT_THAT(conclude_sweep({{.outcome = SiteClass::reported}, aborted}, {}).reason,
              HasSubstr("not repeatable"));
}

}  // namespace
}  // namespace cufault::test
