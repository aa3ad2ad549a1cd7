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

TEST(JudgeReport, AFindingIsItsOwnEvidence) {
  for (const Finding finding : all_values<Finding>()) {
    const Expectation expected{.finding = finding};
    const Observation evidence = finished({failed(Point::none, 0)});
    for (const Observation& silent : {clean(), evidence, wrong_result()}) {
      EXPECT_THAT(judged(expected, reporting(finding, silent), clean()), Is(Verdict::pass, ""));
      EXPECT_THAT(judged(expected, silent, clean()), Is(Verdict::missed, "reported nothing"));
    }
    EXPECT_EQ(judged(expected, reporting(finding, asserts_at_sync())).kind, Verdict::wrong_error);
    EXPECT_EQ(judged(expected, reporting(finding, finished({}, true))).kind,
              Verdict::wrong_aftermath);
  }
}

TEST(JudgeReport, NamedEvidenceIsStillRequired) {
  EXPECT_THAT(judged({.step = "overwritten", .finding = Finding::slack_written},
                     reporting(Finding::slack_written, clean())),
              Is(Verdict::missed, "evidence"));
}

TEST(JudgeReport, AFindingThatEndsTheKernelImpliesItsError) {
  const auto under_sanitizer = [](const Expectation& plain, Finding finding) {
    return expectation_under(
        Detector::sanitizer,
        {.expected = plain, .under = {{Detector::sanitizer, {.finding = finding}}}});
  };
  for (const Finding finding : {Finding::invalid_access, Finding::stack_overflow}) {
    EXPECT_THAT(judged(under_sanitizer({}, finding),
                       reporting(finding, finished({failed(Point::sync, 719)}, true))),
                Is(Verdict::pass, ""));
  }
  EXPECT_THAT(judged(under_sanitizer(assert_at_sync(), Finding::kernel_exception),
                     reporting(Finding::kernel_exception, asserts_at_sync())),
              Is(Verdict::pass, ""));
}

TEST(JudgeReport, AKnownMissThatIsNowCaughtIsAChange) {
  const Expectation missed_by_tool{.point = Point::result};
  EXPECT_THAT(judged(missed_by_tool, wrong_result()), Is(Verdict::pass, ""));
  for (const Finding finding : all_values<Finding>()) {
    // A suite that says nothing of shake must still pass under every detector.
    const bool is_shakes = finding == Finding::changed_result || finding == Finding::non_finite;
    EXPECT_THAT(
        judged(missed_by_tool, reporting(finding, wrong_result())),
        Is(is_shakes ? Verdict::pass : Verdict::wrong_error, is_shakes ? "" : "not nothing"));
  }
}

TEST(JudgeReport, RepeatingAFailedStepsErrorIsNoFinding) {
  const Observation refused = reporting(Finding::api_error, finished({failed(Point::call, 1)}));
  EXPECT_THAT(judged({.error = 1, .point = Point::call}, refused), Is(Verdict::pass, ""));
  EXPECT_EQ(tool_finding(refused), std::nullopt);
}

TEST(JudgeReport, AFailedCallThatNoStepSawIsDetected) {
  EXPECT_FALSE(detected(wrong_result()));
  EXPECT_TRUE(detected(reporting(Finding::api_error, wrong_result())));
}

TEST(JudgeReport, AReportDoesNotReplaceAnExpectedError) {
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

}  // namespace
}  // namespace cufault::test
