#include <gmock/gmock.h>

#include <cufault/intercept/hang_probe.hpp>
#include <cufault/intercept/shim_log.hpp>
#include <cufault/intercept/shim_plan.hpp>
#include <cufault/intercept/tool_finding.hpp>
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

TEST(ShimLog, AnyFindingReadsBack) {
  expect_property([] {
    const ToolFinding finding{any<std::string>(), any<std::string>(),
                              any<std::string>(), any<bool>(),
                              any<std::string>(), {{"seen by", any<std::string>()}},
                              any<std::string>(), any_site()};
    const ShimLog log = read_lines(log_line(HungThread{any_site()}) + log_line(finding));
    RC_ASSERT(log.all<ToolFinding>() == std::vector{finding});
  });
}

TEST(ShimLog, ALineThatAKillCutShortCostsOnlyItself) {
  const ToolFinding finding{.kind = "leak",
                            .site = {.stack = {{.module = "solver", .offset = 99}}}};
  const std::string line = log_line(finding);
  for (std::size_t length = 0; length < line.size(); ++length) {
    EXPECT_THAT(read_lines(line + line.substr(0, length)).all<ToolFinding>(), ElementsAre(finding))
        << length;
  }
}

TEST(ShimLog, KeepsEachErrorOnceAndOnlySoMany) {
  std::string lines;
  for (std::size_t index = 0; index <= 2 * ShimLog::max_entries; ++index) {
    lines += log_line(ShimError{concat("no\troom\n", index / 2)});
  }
  const std::vector<std::string> errors = read_lines(lines).errors;
  ASSERT_THAT(errors, SizeIs(ShimLog::max_entries));
  EXPECT_EQ(errors[1], "no\troom\n1");
}

TEST(ShimLog, TheFirstGpuThatWorkedCounts) {
  const std::string none = protocol::gpu({.error = 100});
  const std::string lines =
      none + protocol::gpu({.name = "first"}) + protocol::gpu({.name = "second"}) + none;
  EXPECT_EQ(read_lines(lines).gpu.value_or(GpuFacts{}).name, "first");
  EXPECT_EQ(read_lines(none).gpu.value_or(GpuFacts{}).error, 100);
  EXPECT_FALSE(read_lines("").gpu);
}

TEST(ShimLog, CountersThatNoProcessMappedAreZero) {
  EXPECT_EQ(ShimLog{}.counters<HangProbeCounters>().late_processes, 0U);
}

TEST(ShimLog, SkipsAnUnknownEntryAndRefusesABrokenOne) {
  EXPECT_THAT(read_lines("novelty\tfailed=1\n").all<ToolFinding>(), IsEmpty());
  EXPECT_THROW(static_cast<void>(read_lines("finding\tfailed=maybe\n").all<ToolFinding>()),
               ProtocolError);
  EXPECT_THROW(read_shim_log(log_line(ShimError{})), ProtocolError);
}

TEST(ShimPlan, AnyPlanReadsBack) {
  expect_property([] {
    const ShimPlan plan{{to_message(HangProbeSettings{any<std::int64_t>()}),
                         {"other", {{"rule", any<std::string>()}, {"rule", any<std::string>()}}}}};
    RC_ASSERT(read_plan(write_plan(plan)) == plan);
  });
}

}  // namespace
}  // namespace cufault::test
