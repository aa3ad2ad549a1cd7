#include <gmock/gmock.h>

#include <cufault/model/judge.hpp>

#include "support/observations.hpp"

namespace cufault::test {
namespace {

CaseInfo checked_case() {
  return {.expected = {.error = assert_failed,
                       .point = Point::call,
                       .sticky = true,
                       .step = "copy",
                       .launched_at = "loss",
                       .check = FailedCheck{.claim = "label < classes", .position = 7}}};
}

Observation soft_failure(const FailedCheck& check) {
  Step step = failed(Point::sync, 0);
  step.exception = "the report";
  step.check = check;
  return finished({succeeded(Point::call, "copy"), step});
}

TEST(ACaseWithChecks, ExpectsAnAssertOfItsClaimWhenTheyAreHard) {
  for (const Detector detector : {Detector::plain, Detector::blocking}) {
    const Expectation expected = expectation_under(detector, checked_case());
    EXPECT_EQ(expected.error, assert_failed);
    EXPECT_EQ(expected.assertion, DeviceAssert{.condition = "label < classes"});
    EXPECT_EQ(expected.check, std::nullopt);
    EXPECT_EQ(risk_under(detector, checked_case()), Risk::xid);
  }
}

TEST(ACaseWithChecks, ExpectsAQuietReportAtTheSyncWhenTheyAreSoft) {
  EXPECT_EQ(expectation_under(Detector::soft, checked_case()),
            (Expectation{.point = Point::sync, .check = checked_case().expected.check}));
  EXPECT_EQ(risk_under(Detector::soft, checked_case()), Risk::quiet);
}

TEST(ACaseWithoutChecks, IsTheSameUnderSoft) {
  const CaseInfo info{.expected = {.error = illegal_address, .point = Point::sync, .sticky = true}};
  EXPECT_EQ(expectation_under(Detector::soft, info), info.expected);
  EXPECT_EQ(risk_under(Detector::soft, info), Risk::xid);
}

TEST(ASoftCheck, PassesOnlyIfItsReportMatches) {
  const auto verdict = [](const FailedCheck& wanted, const Observation& seen) {
    return judge({.point = Point::sync, .check = wanted}, seen, std::nullopt, {}).kind;
  };
  const Observation seen = soft_failure({"0 <= label < classes", 7, "99", 2});
  EXPECT_EQ(verdict({}, seen), Verdict::pass);
  EXPECT_EQ(verdict({"label <", 7, "99", 2}, seen), Verdict::pass);
  EXPECT_EQ(verdict({.claim = "index"}, seen), Verdict::wrong_error);
  EXPECT_EQ(verdict({.position = 8}, seen), Verdict::wrong_error);
  EXPECT_EQ(verdict({.value = "9"}, seen), Verdict::wrong_error);
  EXPECT_EQ(verdict({.count = 1}, seen), Verdict::wrong_error);
  EXPECT_EQ(verdict({}, finished({failed(Point::sync, assert_failed)}, true)),
            Verdict::wrong_error);
  EXPECT_EQ(verdict({}, finished({succeeded(Point::sync)})), Verdict::missed);
}

TEST(ASoftCheck, DoesNotPassForAnAssert) {
  const CaseVerdict verdict = judge(expectation_under(Detector::plain, checked_case()),
                                    soft_failure({"x", 7, "99", 1}), std::nullopt, {});
  EXPECT_EQ(verdict.reason,
            "got soft check `x` (value 99, position 7, 1 failure), not cudaErrorAssert");
}

}  // namespace
}  // namespace cufault::test
