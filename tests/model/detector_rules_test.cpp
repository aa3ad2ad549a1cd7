#include <gmock/gmock.h>

#include <cufault/model/case_info.hpp>

namespace cufault {
namespace {

using testing::HasSubstr;
using testing::Optional;

TEST(ExpectationUnder, BlockingMovesAKernelsFaultToItsLaunch) {
  const CaseInfo info{.expected = {.error = 710,
                                   .point = Point::call,
                                   .sticky = true,
                                   .step = "copy",
                                   .earliest = "next",
                                   .launched_at = "loss"}};
  EXPECT_EQ(expectation_under(Detector::plain, info), info.expected);
  EXPECT_EQ(expectation_under(Detector::blocking, info), (Expectation{.error = 710,
                                                                      .point = Point::launch,
                                                                      .sticky = true,
                                                                      .step = "loss",
                                                                      .launched_at = "loss"}));
}

TEST(ExpectationUnder, BlockingLeavesOtherErrorsWhereTheyAre) {
  for (const Point point : {Point::init, Point::call, Point::launch}) {
    const CaseInfo info{.expected = {.error = 1, .point = point}};
    EXPECT_EQ(expectation_under(Detector::blocking, info), info.expected);
  }
}

TEST(ExpectationUnder, AStatedOneWins) {
  const Expectation stated{.point = Point::result};
  const CaseInfo info{.expected = {.error = 710, .point = Point::sync},
                      .under = {{Detector::blocking, stated}}};
  EXPECT_EQ(expectation_under(Detector::blocking, info), stated);
}

TEST(RiskUnder, IsXidUnlessTheGpuIsSurelyLeftAlone) {
  const auto risk = [](const CaseInfo& info) { return risk_under(Detector::plain, info); };
  EXPECT_EQ(risk({.expected = {.error = 700, .point = Point::sync, .sticky = true}}), Risk::xid);
  EXPECT_EQ(risk({.expected = {.error = 700, .point = Point::sync}}), Risk::xid);
  EXPECT_EQ(risk({.expected = {.point = Point::none}}), Risk::xid);
  EXPECT_EQ(risk({.expected = {.error = 1, .point = Point::launch}}), Risk::quiet);
  EXPECT_EQ(risk({.expected = {.error = 100, .point = Point::init, .sticky = true}}), Risk::quiet);
  EXPECT_EQ(risk({.expected = {.point = Point::none}, .risk = Risk::quiet}), Risk::quiet);
}

TEST(RiskUnder, ACaseThatForgetsToSayStickyIsStillXidUnderEveryDetector) {
  for (const Expectation& expected :
       std::vector<Expectation>{{.error = 1, .point = Point::sync},
                                {.error = 710, .point = Point::launch},
                                {.error = 1, .point = Point::call, .launched_at = "kernel"}}) {
    for (const Detector detector : all_values<Detector>()) {
      EXPECT_EQ(risk_under(detector, {.expected = expected}), Risk::xid);
    }
  }
}

TEST(ExpectationUnder, SoftChecksReportAtTheSyncThatTheCaseNames) {
  CaseInfo info{
      .expected = {.error = 710, .point = Point::sync, .step = "last", .check = FailedCheck{}}};
  EXPECT_EQ(expectation_under(Detector::soft, info).step, "last");
  info.expected.point = Point::call;
  EXPECT_EQ(expectation_under(Detector::soft, info).step, "");
}

Expectation sanitized(Expectation plain, std::optional<Finding> finds = std::nullopt) {
  return expectation_under(Detector::sanitizer,
                           {.expected = std::move(plain), .sanitizer = {.finds = finds}});
}

TEST(ExpectationUnder, MemcheckStopsABadAccessWithAnErrorOfItsOwn) {
  const Expectation stopped{
      .error = 719, .point = Point::sync, .sticky = true, .finding = Finding::invalid_access};
  EXPECT_EQ(sanitized({.error = 700, .point = Point::sync, .sticky = true}), stopped);
  EXPECT_EQ(sanitized({.error = 716, .point = Point::sync, .sticky = true}), stopped);
  EXPECT_EQ(sanitized({.point = Point::none, .step = "damage"}, Finding::invalid_access), stopped);
}

TEST(ExpectationUnder, TheSanitizerLeavesOtherOutcomesAsTheyAre) {
  EXPECT_EQ(
      sanitized({.error = 710, .point = Point::sync}),
      (Expectation{.error = 710, .point = Point::sync, .finding = Finding::kernel_exception}));
  EXPECT_EQ(sanitized({.error = 1, .point = Point::call}),
            (Expectation{.error = 1, .point = Point::call}));
  EXPECT_EQ(sanitized({.point = Point::result}, Finding::race),
            (Expectation{.point = Point::result, .finding = Finding::race}));
  EXPECT_EQ(sanitized({.error = 46, .point = Point::call}, Finding::invalid_access).error, 46);
}

TEST(ExpectationUnder, WithoutTheStreamGateAFaultMayComeAtAnyStepAfterItsLaunch) {
  EXPECT_EQ(sanitized({.error = 710, .point = Point::sync, .launched_at = "first"}).earliest,
            "first");
}

TEST(RiskUnder, AQuietOverrunIsNotQuietOnceMemcheckStopsIt) {
  const CaseInfo info{.sanitizer = {.finds = Finding::invalid_access}, .risk = Risk::quiet};
  EXPECT_EQ(risk_under(Detector::plain, info), Risk::quiet);
  EXPECT_EQ(risk_under(Detector::sanitizer, info), Risk::xid);
}

TEST(WhyUnfit, GivesTheCasesOwnReasonForThatDetectorAlone) {
  const CaseInfo info{.unfit = {{Detector::blocking, "nothing overlaps"}}};
  EXPECT_EQ(why_not_applicable(Detector::blocking, info), "nothing overlaps");
  EXPECT_EQ(why_not_applicable(Detector::sanitizer, info), std::nullopt);
}

TEST(WhyUnfit, KeepsTheSanitizerFromCasesThatItWouldNotSeeOrWouldChange) {
  const CaseInfo on_host{.needs = {.gpu = GpuUse::never}};
  const CaseInfo hides_gpus{.faulty_environment = {{"CUDA_VISIBLE_DEVICES", ""}}};
  EXPECT_THAT(why_not_applicable(Detector::sanitizer, on_host),
              Optional(HasSubstr("never reaches a GPU")));
  EXPECT_THAT(why_not_applicable(Detector::sanitizer, hides_gpus),
              Optional(HasSubstr("CUDA_VISIBLE_DEVICES")));
  EXPECT_EQ(why_not_applicable(Detector::plain, hides_gpus), std::nullopt);
}

TEST(RiskUnder, UnderTheFenceASilentCaseMayFaultWhateverItSays) {
  const CaseInfo silent{.expected = {.point = Point::none}, .risk = Risk::quiet};
  EXPECT_EQ(risk_under(Detector::plain, silent), Risk::quiet);
  EXPECT_EQ(risk_under(Detector::fence, silent), Risk::xid);
  EXPECT_EQ(risk_under(Detector::fence, {.expected = {.error = 1, .point = Point::call}}),
            Risk::quiet);
}

}  // namespace
}  // namespace cufault
