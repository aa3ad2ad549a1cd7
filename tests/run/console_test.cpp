#include <sstream>

#include <gmock/gmock.h>

#include <cufault/run/console.hpp>

#include "support/observations.hpp"

namespace cufault::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST(ConsoleStyle, FollowsTheTerminalAndNoColor) {
  EXPECT_TRUE(console_style(80, {}).colour);
  EXPECT_TRUE(console_style(80, {{"NO_COLOR", ""}}).colour);
  EXPECT_FALSE(console_style(80, {{"NO_COLOR", "1"}}).colour);
  EXPECT_EQ(console_style(80, {{"NO_COLOR", "1"}}).live_columns, 80U);
  EXPECT_EQ(console_style(80, {{"TERM", "dumb"}}).live_columns, 0U);
  EXPECT_FALSE(console_style(0, {}).colour);
}

TEST(Console, TheProgressLineFitsTheTerminal) {
  std::ostringstream out;
  Console console(out, {.live_columns = 24});
  const RunRecord record{.planned = 5};
  const CaseInfo info{.name = "family/a_very_long_name"};
  console.run_started(record);
  console.case_started(info, Detector::plain);
  EXPECT_THAT(out.str(), EndsWith("\n[0/5] running family/a_"));
}

TEST(Console, WithoutAGpuSkipsAreOnlyCounted) {
  const auto printed_with = [](GpuState state) {
    RunRecord record{.planned = 1};
    record.outcome.gpu.state = state;
    record.outcome.results = {result_with(Verdict::skip)};
    record.outcome.results.front().info.name = "family/skipped_case";
    std::ostringstream out;
    Console console(out, {});
    console.run_started(record);
    console.case_finished(record.outcome.results.front());
    console.run_finished(record);
    return out.str();
  };
  EXPECT_THAT(printed_with(GpuState::ready), HasSubstr("family/skipped_case"));
  EXPECT_THAT(printed_with(GpuState::absent),
              AllOf(HasSubstr("skip 1 case: "), Not(HasSubstr("family/skipped_case"))));
}

TEST(Console, CasesAreCountedApartFromTheirDetectors) {
  RunRecord record{.planned = 6};
  record.selection.detectors = {Detector::plain, Detector::soft};
  std::ostringstream out;
  Console(out, {}).run_started(record);
  EXPECT_THAT(out.str(), HasSubstr("\n3 cases under 2 detectors, "));
}

TEST(Console, TheMatrixHasTotalsOnlyForSeveralFamilies) {
  RunRecord record{.planned = 2};
  record.selection.detectors = {Detector::plain, Detector::soft};
  const auto printed_after = [&](const char* name) {
    Result& result = record.outcome.results.emplace_back(result_with(Verdict::pass));
    result.info.name = name;
    result.attempts = {{.verdict = result.verdict, .fault = finished({})}};
    std::ostringstream out;
    Console(out, {}).run_finished(record);
    return out.str();
  };
  EXPECT_THAT(printed_after("first/case"),
              AllOf(HasSubstr("\nfirst "), Not(HasSubstr("all families"))));
  EXPECT_THAT(printed_after("second/case"), HasSubstr("\nall families"));
}

TEST(Console, AFailedControlShowsTheControlsOwnOutputAndCommand) {
  Result result = result_with(Verdict::control_failed);
  Attempt attempt{.verdict = result.verdict,
                  .fault = finished({}),
                  .control = finished({failed(Point::sync, illegal_address)}, true)};
  attempt.control->output.tail = "the control's words";
  attempt.control->command.arguments = {"suite", "control"};
  result.attempts = {attempt};
  std::ostringstream out;
  Console(out, {}).case_finished(result);
  EXPECT_THAT(out.str(), HasSubstr("control     cudaErrorIllegalAddress at sync, sticky\n"));
  EXPECT_THAT(out.str(), HasSubstr("output      the control's words\n"));
  EXPECT_THAT(out.str(), HasSubstr("child       env suite control\n"));
}

}  // namespace
}  // namespace cufault::test
