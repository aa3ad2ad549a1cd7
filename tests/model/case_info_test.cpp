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

TEST(FindDefect, AcceptsGoodCases) {
  EXPECT_EQ(find_defect({{.name = "a/b_c-1.2"}, {.name = "d"}}), std::nullopt);
}

TEST(FindDefect, NamesBothPlacesOfADuplicate) {
  EXPECT_THAT(find_defect({{.name = "a", .file = "x.cu", .line = 1},
                           {.name = "a", .file = "y.cu", .line = 2}}),
              Optional(std::string("y.cu:2: case 'a' has the name of the case at x.cu:1")));
}

TEST(FindDefect, RefusesNamesThatAShellOrCMakeWouldRead) {
  for (const std::string& name : std::vector<std::string>{"", "a b", "a;b", "a*", "-a", "<a>",
                                                          "a\n", std::string(201, 'a')}) {
    EXPECT_THAT(find_defect({{.name = name}}), Optional(HasSubstr("bad name"))) << name;
  }
}

TEST(FindDefect, RefusesExpectationsThatNothingCouldMeet) {
  EXPECT_THAT(find_defect({{.name = "a", .expected = {.error = 710}}}),
              Optional(HasSubstr(".point must be")));
  EXPECT_THAT(find_defect({{.name = "a", .under = {{Detector::blocking, {.point = Point::sync}}}}}),
              Optional(HasSubstr("under blocking expects a failure at sync")));
}

}  // namespace
}  // namespace cufault
