// Verdicts on what only some detectors give: a tool's report, and a mistake that is masked.

#include "judging.hpp"

namespace cufault::test {
namespace {

Observation reporting(Finding finding, Observation observation) {
  observation.report = Report{.finding = finding};
  return observation;
}

Observation wrong_result() { return finished({failed(Point::result, 0)}); }

TEST(JudgeReport, NeedsBothTheFindingAndTheSteps) {
  const Expectation race{.point = Point::result, .finding = Finding::race};
  EXPECT_THAT(judged(race, reporting(Finding::race, wrong_result())), Is(Verdict::pass, ""));
  EXPECT_THAT(judged(race, wrong_result()), Is(Verdict::missed, "reported nothing"));
  EXPECT_THAT(judged(race, reporting(Finding::leak, wrong_result())),
              Is(Verdict::wrong_error, "leak, not race"));
  EXPECT_THAT(judged(race, reporting(Finding::race, clean())),
              Is(Verdict::missed, "no step failed"));
}

TEST(JudgeReport, AKnownMissThatIsNowCaughtIsAChange) {
  const Expectation missed_by_tool{.point = Point::result};
  EXPECT_THAT(judged(missed_by_tool, wrong_result()), Is(Verdict::pass, ""));
  for (const Finding finding : all_values<Finding>()) {
    EXPECT_THAT(judged(missed_by_tool, reporting(finding, wrong_result())),
                Is(Verdict::wrong_error, "not nothing"));
  }
}

TEST(JudgeReport, TheEchoOfAFailedStepIsNoFinding) {
  const Observation refused = reporting(Finding::api_error, finished({failed(Point::call, 1)}));
  EXPECT_THAT(judged({.error = 1, .point = Point::call}, refused), Is(Verdict::pass, ""));
  EXPECT_EQ(tool_finding(refused), std::nullopt);
}

TEST(JudgeReport, AFailedCallThatNoStepSawIsDetected) {
  EXPECT_FALSE(detected(wrong_result()));
  EXPECT_TRUE(detected(reporting(Finding::api_error, wrong_result())));
}

TEST(JudgeReport, AReportDoesNotShimFolderForAnExpectedError) {
  EXPECT_THAT(judged({.error = 1, .point = Point::call, .finding = Finding::race},
                     reporting(Finding::race, wrong_result())),
              Is(Verdict::missed, "nothing reported"));
}

TEST(JudgeReport, AControlMayHandleAFailedCallButHaveNoOtherFinding) {
  EXPECT_THAT(judged(assert_at_sync(), asserts_at_sync(), reporting(Finding::api_error, clean())),
              Is(Verdict::pass, ""));
  EXPECT_THAT(judged(assert_at_sync(), asserts_at_sync(), reporting(Finding::race, clean())),
              Is(Verdict::control_failed, "the tool reports race"));
}

TEST(JudgeReport, AFailedCallProvesNothingIfTheControlHasOneToo) {
  const Expectation unread{.point = Point::result, .finding = Finding::api_error};
  const Observation fault = reporting(Finding::api_error, wrong_result());
  EXPECT_THAT(judged(unread, fault, clean()), Is(Verdict::pass, ""));
  EXPECT_THAT(judged(unread, fault, reporting(Finding::api_error, clean())),
              Is(Verdict::control_failed, "api_error"));
}

TEST(JudgeMasked, PassesOnlyIfNothingAtAllShows) {
  const Expectation masked{.masked = true};
  EXPECT_THAT(judged(masked, clean(), clean()), Is(Verdict::pass, ""));
  EXPECT_THAT(judged(masked, wrong_result()), Is(Verdict::wrong_error, "should mask"));
  EXPECT_THAT(judged(masked, finished({}, /*sticky=*/true)), Is(Verdict::wrong_aftermath, "lost"));
}

TEST(JudgeUntried, IsUnconfirmedOnEveryGpuButExcusesNoControl) {
  Expectation expected = assert_at_sync();
  expected.untried = true;
  EXPECT_THAT(judged(expected, asserts_at_sync(), clean()), Is(Verdict::pass, ""));
  EXPECT_THAT(judged(expected, clean(), clean()), Is(Verdict::unconfirmed, "untried"));
  EXPECT_THAT(judged(expected, asserts_at_sync(), wrong_result()), Is(Verdict::control_failed, ""));
}

}  // namespace
}  // namespace cufault::test
