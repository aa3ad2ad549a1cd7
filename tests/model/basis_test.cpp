// Verdicts on expectations that are only observed or untried.

#include <cufault/model/basis.hpp>

#include "judging.hpp"

namespace cufault::test {
namespace {

GpuFacts a100() { return {.name = "NVIDIA A100-SXM4-80GB", .capability = 80}; }

Expectation observed(Expectation expected = assert_at_sync()) {
  expected.observed_on = {75, 90};
  return expected;
}

Observation another_error() { return finished({failed(Point::sync, illegal_address)}, true); }

CaseVerdict on_a100(const Expectation& expected, const Observation& fault) {
  return judge(expected, fault, clean(), a100());
}

TEST(Observed, AnotherErrorIsUnconfirmedOnlyOnAnotherGpu) {
  EXPECT_THAT(on_a100(observed(), another_error()),
              Is(Verdict::unconfirmed, "observed on 7.5, 9.0, and this GPU is 8.0"));
  EXPECT_EQ(on_a100(observed(), asserts_at_sync()).kind, Verdict::pass);
  EXPECT_EQ(on_a100(assert_at_sync(), another_error()).kind, Verdict::wrong_error);
  EXPECT_EQ(judged(observed(), another_error()).kind, Verdict::wrong_error);
  EXPECT_EQ(judge(observed(), another_error(), std::nullopt, {}).kind, Verdict::wrong_error);
}

TEST(Observed, ACrashOrAFailedControlStillFails) {
  EXPECT_EQ(judge(observed(), clean(), asserts_at_sync(), a100()).kind, Verdict::control_failed);
  EXPECT_EQ(on_a100(observed(), {.ending = Ending::crashed}).kind, Verdict::crash);
}

TEST(Observed, AnErrorThatNeverComesIsMissedEverywhereUnlessTheCaseAllowsIt) {
  for (const Observation& silent : {clean(), finished({failed(Point::result, 0)})}) {
    Expectation expected = observed();
    EXPECT_EQ(on_a100(expected, silent).kind, Verdict::missed);
    expected.may_go_unreported = true;
    EXPECT_EQ(on_a100(expected, silent).kind, Verdict::unconfirmed);
    EXPECT_EQ(judged(expected, silent).kind, Verdict::missed);
  }
}

TEST(Observed, ARaceNeedNotShowElsewhereButTheToolMustReportIt) {
  const CaseInfo race{.expected = observed({.point = Point::result}),
                      .sanitizer = {.tool = Tool::racecheck, .finds = Finding::race}};
  EXPECT_EQ(on_a100(race.expected, clean()).kind, Verdict::unconfirmed);
  const Expectation racecheck = expectation_under(Detector::sanitizer, race);
  EXPECT_EQ(on_a100(racecheck, clean()).kind, Verdict::missed);
  Observation reported = clean();
  reported.report = Report{.finding = Finding::race};
  EXPECT_EQ(on_a100(racecheck, reported).kind, Verdict::unconfirmed);
}

TEST(Observed, MemcheckMustReportAStrayAccessThatCudaNeedNot) {
  const CaseInfo stray{.expected = observed({.error = illegal_address,
                                             .point = Point::sync,
                                             .sticky = true,
                                             .may_go_unreported = true})};
  for (const Detector detector : all_values<Detector>()) {
    EXPECT_EQ(must_be_reported(expectation_under(detector, stray)),
              detector == Detector::sanitizer);
  }
}

TEST(Observed, ACheckKeepsItsBasisAndMustFailUnderEveryDetector) {
  CaseInfo info{.expected = observed()};
  info.expected.check = FailedCheck{.claim = "index < extent"};
  for (const Detector detector : all_values<Detector>()) {
    const Expectation expected = expectation_under(detector, info);
    EXPECT_EQ(on_a100(expected, clean()).kind, Verdict::missed) << name_of(detector);
    EXPECT_EQ(on_a100(expected, another_error()).kind, Verdict::unconfirmed) << name_of(detector);
  }
}

TEST(Untried, IsUnconfirmedOnEveryGpuButAMissOrAFailedControlStillFails) {
  Expectation expected = assert_at_sync();
  expected.untried = true;
  EXPECT_THAT(judged(expected, asserts_at_sync(), clean()), Is(Verdict::pass, ""));
  EXPECT_THAT(judged(expected, another_error(), clean()), Is(Verdict::unconfirmed, "untried"));
  EXPECT_EQ(judged(expected, clean(), clean()).kind, Verdict::missed);
  EXPECT_EQ(judged(expected, asserts_at_sync(), another_error()).kind, Verdict::control_failed);
}

TEST(ObservedSetup, DriverReleasesCompareAsNumbers) {
  Expectation expected = observed();
  expected.observed_with = ObservedSetup{.min_driver = "580.178.04"};
  const auto is_binding = [&](const std::string& release) {
    GpuFacts gpu = h100();
    gpu.libcuda = "/usr/lib/libcuda.so." + release;
    return !why_not_binding(expected, gpu);
  };
  for (const char* release : {"580.178.04", "580.178.10", "580.200", "595.45.04", "1000.1", "1"}) {
    EXPECT_TRUE(is_binding(release)) << release;
  }
  for (const char* release : {"580.178.03", "580.95.05", "535.230.02"}) {
    EXPECT_FALSE(is_binding(release)) << release;
  }
}

}  // namespace
}  // namespace cufault::test
