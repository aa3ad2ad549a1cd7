#include <csignal>

#include <gmock/gmock.h>

#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/messages.hpp>
#include <cufault/sweep/site_list.hpp>
#include <cufault/sweep/site_result.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;

CallSite site_at(std::uint64_t offset, int line, CallKind kind = CallKind::alloc) {
  return {.id = offset,
          .kind = kind,
          .stack = {{.module = "solver", .offset = offset, .file = "main.cu", .line = line}}};
}

template <SharedCounters Counters>
void set_counters(ShimLog& log, const Counters& counters) {
  log.counter_files[Counters::key].assign(reinterpret_cast<const char*>(&counters),
                                          sizeof counters);
}

ProgramRun run_that(ProgramEnding ending, int code = 0, std::uint64_t fired = 1) {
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

TEST(ChooseSites, KeepsTheChosenKindsInTheOrderOfTheirFirstCalls) {
  const std::vector seen{site_at(3, 30), site_at(2, 20, CallKind::sync), site_at(1, 10)};
  EXPECT_THAT(choose_sites(seen, {.calls = {CallKind::alloc}}), ElementsAre(seen[0], seen[2]));
}

TEST(ChooseSites, TheLaunchesOfAnUnrolledLoopAreOne) {
  std::vector seen(3, site_at(0, 10, CallKind::launch));
  for (std::size_t index = 0; index < seen.size(); ++index) {
    seen[index].stack.front().offset = index;
    seen[index].kernel = index < 2 ? "scale" : "shift";
  }
  EXPECT_THAT(choose_sites(seen, {.calls = {CallKind::launch}}), ElementsAre(seen[0], seen[2]));
}

TEST(ChooseSites, TwoAllocationsOfOneMacroAreTwo) {
  const std::vector seen{site_at(1, 10), site_at(2, 10)};
  EXPECT_EQ(choose_sites(seen, {.calls = {CallKind::alloc}}), seen);
}

TEST(ChooseSites, MergesNothingThatMayBeAnotherCall) {
  CallSite other_caller = site_at(4, 10);
  other_caller.stack.push_back({.module = "solver", .file = "main.cu", .line = 50});
  CallSite other_function = site_at(5, 10);
  other_function.function = "cuMemAllocManaged";
  const std::vector seen{site_at(1, 0), site_at(2, 0),  site_at(3, 10),
                         other_caller,  other_function, site_at(6, 10, CallKind::copy)};
  EXPECT_EQ(choose_sites(seen, {.calls = {CallKind::alloc, CallKind::copy}}), seen);
}

TEST(ChooseSites, ChoosingAgainChangesNothing) {
  expect_property([](const std::vector<std::uint8_t>& offsets) {
    std::vector<CallSite> seen;
    seen.reserve(offsets.size());
    for (const std::uint8_t offset : offsets) {
      seen.push_back(site_at(offset, offset % 5));
    }
    const SweepPolicy policy{.calls = {CallKind::alloc}};
    const std::vector<CallSite> chosen = choose_sites(seen, policy);
    RC_ASSERT(chosen.empty() == seen.empty());
    RC_ASSERT(choose_sites(chosen, policy) == chosen);
  });
}

TEST(RuleFor, FailsTheSitesFirstCallOnly) {
  expect_property([](std::uint64_t id) {
    const CallKind kind = *rc::gen::elementOf(all_values<CallKind>());
    const Rule rule = parse_rule(rule_for({.id = id, .kind = kind}, {}).text);
    RC_ASSERT(rule.kind == kind && rule.site == id && rule.effect == Effect::error);
    RC_ASSERT(is_due(rule, 1) && !is_due(rule, 2));
  });
}

TEST(RuleFor, LeavesCudaUsableOnlyAfterAnAllocationOrWhereAskedTo) {
  for (const CallKind kind : all_values<CallKind>()) {
    EXPECT_EQ(is_sticky(rule_for({.kind = kind}, {}).error), kind != CallKind::alloc);
    EXPECT_EQ(is_sticky(rule_for({.kind = kind}, {.refused = {CallKind::launch}}).error),
              kind != CallKind::alloc && kind != CallKind::launch);
  }
}

TEST(Classify, OnlyAnExitIsJudged) {
  using enum ProgramEnding;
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
  EXPECT_EQ(classify(run_that(ProgramEnding::exited, 128 + SIGSEGV), false), SiteClass::crashed);
  EXPECT_EQ(classify(run_that(ProgramEnding::exited, 255), true), SiteClass::reported);
}

TEST(Classify, NothingIsBlamedOnAFaultThatWasNeverInjected) {
  for (const ProgramEnding ending : all_values<ProgramEnding>()) {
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
  const SiteResult aborted{.end = {.ending = ProgramEnding::signalled}};
  EXPECT_THAT(conclude_sweep({{.outcome = SiteClass::reported}, aborted}, {}).reason,
              HasSubstr("not repeatable"));
}

}  // namespace
}  // namespace cufault::test
