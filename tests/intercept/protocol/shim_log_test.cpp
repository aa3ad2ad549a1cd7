#include <gmock/gmock.h>

#include <cufault/intercept/shim_log.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/model/protocol.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

template <class Value>
Value any() {
  return *rc::gen::arbitrary<Value>();
}

template <class Value>
std::optional<Value> maybe() {
  return any<bool>() ? std::optional(any<Value>()) : std::nullopt;
}

CallSite any_site() {
  CallSite site{.id = any<std::uint64_t>(),
                .kind = *rc::gen::elementOf(all_values<CallKind>()),
                .function = any<std::string>(),
                .kernel = any<std::string>(),
                .bytes = maybe<std::uint64_t>()};
  for (int depth = *rc::gen::inRange(0, 4); depth > 0; --depth) {
    site.stack.push_back({any<std::string>(), any<std::uint64_t>(), any<std::string>(),
                          any<std::string>(), any<int>()});
  }
  return site;
}

ShimLog read_lines(const std::string& lines) { return read_shim_log(protocol::hello() + lines); }

TEST(ShimLog, AnySiteOrFiringReadsBack) {
  expect_property([] {
    const CallSite site = any_site();
    const Firing firing{any<std::size_t>(), any<std::uint64_t>(), any<int>(),
                        maybe<std::uint64_t>(), any_site()};
    const ShimLog log = read_lines(log_entry::of(site) + log_entry::of(firing));
    RC_ASSERT(log.sites == std::vector{site});
    RC_ASSERT(log.firings == std::vector{firing});
  });
}

TEST(ShimLog, AnyFindingOfTheFenceReadsBack) {
  expect_property([] {
    const KernelFault fault{any<int>(), any<std::string>(), any<std::vector<std::string>>(),
                            any<bool>(), any_site()};
    const SlackWrite write{any<std::int64_t>(), any<std::uint64_t>(), any<std::string>(),
                           any_site()};
    const Leak leak{any<std::uint64_t>(), any<std::uint64_t>(), any_site()};
    const ShimLog log =
        read_lines(log_entry::of(fault) + log_entry::of(write) + log_entry::of(leak));
    RC_ASSERT(log.faults == std::vector{fault});
    RC_ASSERT(log.slack_writes == std::vector{write});
    RC_ASSERT(log.leaks == std::vector{leak});
  });
}

TEST(ShimLog, ALineThatAKillCutShortCostsOnlyItself) {
  const Firing firing{.ordinal = 7, .site = {.stack = {{.module = "solver", .offset = 99}}}};
  const std::string line = log_entry::of(firing);
  for (std::size_t length = 0; length < line.size(); ++length) {
    EXPECT_THAT(read_lines(line + line.substr(0, length)).firings, ElementsAre(firing)) << length;
  }
}

TEST(ShimLog, WhatManyProcessesSayIsKeptOnce) {
  const std::string lines = log_entry::of(CallSite{.id = 2}) + log_entry::of(CallSite{.id = 1}) +
                            log_entry::kernel("scale") + log_entry::trouble("no\troom\n");
  const ShimLog log = read_lines(lines + lines);
  EXPECT_THAT(log.sites, ElementsAre(CallSite{.id = 2}, CallSite{.id = 1}));
  EXPECT_THAT(log.kernels, ElementsAre("scale"));
  EXPECT_THAT(log.troubles, ElementsAre("no\troom\n"));
}

TEST(ShimLog, KeepsOnlySoManyKernels) {
  std::string lines;
  for (std::size_t index = 0; index <= ShimLog::max_entries; ++index) {
    lines += log_entry::kernel(std::to_string(index));
  }
  EXPECT_THAT(read_lines(lines).kernels, SizeIs(ShimLog::max_entries));
}

TEST(ShimLog, TheFirstGpuThatWorkedCounts) {
  const std::string none = protocol::gpu({.error = 100});
  const std::string lines =
      none + protocol::gpu({.name = "first"}) + protocol::gpu({.name = "second"}) + none;
  EXPECT_EQ(read_lines(lines).gpu.value_or(GpuFacts{}).name, "first");
  EXPECT_EQ(read_lines(none).gpu.value_or(GpuFacts{}).error, 100);
  EXPECT_FALSE(read_lines("").gpu);
}

TEST(ShimLog, AMilestoneIsOpenUntilEveryProcessHasPassedTheNext) {
  const std::string begun = log_entry::of(Milestone::probe_begun);
  const std::string ended = log_entry::of(Milestone::probe_ended);
  const auto is_open = [](const std::string& lines) {
    return read_lines(lines).is_open(Milestone::probe_begun, Milestone::probe_ended);
  };
  EXPECT_FALSE(is_open(""));
  EXPECT_TRUE(is_open(begun + begun + ended));
  EXPECT_FALSE(is_open(begun + begun + ended + ended));
}

TEST(ShimLog, AllSitesReachesEveryKindOfEntry) {
  ShimLog log{.sites = {{}}, .firings = {{}}, .faults = {{}}, .slack_writes = {{}}, .leaks = {{}}};
  EXPECT_THAT(log.all_sites(),
              ElementsAre(log.sites.data(), &log.firings[0].site, &log.faults[0].site,
                          &log.slack_writes[0].site, &log.leaks[0].site));
}

TEST(ShimLog, SkipsAnUnknownEntryAndRefusesABrokenOne) {
  EXPECT_THAT(read_lines("novelty\tsite=1\n").sites, IsEmpty());
  EXPECT_THROW(read_lines("fired\tordinal=many\n"), ProtocolError);
  EXPECT_THROW(read_shim_log(log_entry::kernel("scale")), ProtocolError);
}

TEST(ShimPlan, AnyPlanReadsBack) {
  expect_property([] {
    ShimPlan plan{any<std::vector<std::string>>(), any<bool>(), maybe<std::int64_t>()};
    if (any<bool>()) {
      plan.fence = {*rc::gen::elementOf(all_values<FenceSide>()), any<int>(), any<bool>(),
                    maybe<std::uint64_t>()};
    }
    RC_ASSERT(read_plan(write_plan(plan)) == plan);
  });
}

}  // namespace
}  // namespace cufault::test
