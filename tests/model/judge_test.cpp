#include "judging.hpp"
#include "support/property.hpp"

namespace cufault::test {
namespace {

TEST(Judge, PassesTheRightErrorPointAndStickiness) {
  EXPECT_THAT(judged(assert_at_sync(), asserts_at_sync(), clean()), Is(Verdict::pass, ""));
}

TEST(Judge, NamesBothErrors) {
  EXPECT_THAT(judged(assert_at_sync(), finished({failed(Point::sync, illegal_address)}, true)),
              Is(Verdict::wrong_error, "got cudaErrorIllegalAddress, not cudaErrorAssert"));
}

TEST(Judge, ComparesStickinessBothWays) {
  EXPECT_THAT(judged(assert_at_sync(), asserts_at_sync(false)),
              Is(Verdict::wrong_aftermath, "still use"));
  EXPECT_THAT(judged({.error = assert_failed, .point = Point::sync}, asserts_at_sync()),
              Is(Verdict::wrong_aftermath, "lost the use"));
}

TEST(Judge, AFaultThatStopsFiringFails) {
  EXPECT_THAT(judged(assert_at_sync(), clean(), clean()), Is(Verdict::missed, "NDEBUG"));
}

TEST(Judge, AWrongResultInPlaceOfAnErrorIsAMiss) {
  EXPECT_THAT(judged(assert_at_sync(), finished({failed(Point::result, 0, "sum")})),
              Is(Verdict::missed, "a wrong result (failed check: sum)"));
}

TEST(Judge, ASilentCasePassesOnlyWithEvidence) {
  const Expectation silent{.point = Point::none};
  EXPECT_THAT(judged(silent, finished({failed(Point::none, 0)})), Is(Verdict::pass, ""));
  EXPECT_THAT(judged(silent, finished({succeeded(Point::none)})), Is(Verdict::missed, "evidence"));
  EXPECT_THAT(judged(silent, finished({failed(Point::result, 0)})),
              Is(Verdict::wrong_point, "early"));
  EXPECT_THAT(judged(silent, asserts_at_sync()), Is(Verdict::wrong_error, "not silent damage"));
}

TEST(Judge, ChecksTheAssertsText) {
  Expectation expected = assert_at_sync();
  expected.assertion = DeviceAssert{.condition = "< classes"};
  Observation fault = asserts_at_sync();
  EXPECT_THAT(judged(expected, fault), Is(Verdict::wrong_error, "printed no device assert"));
  fault.output.assertion = DeviceAssert{.condition = "index < size"};
  EXPECT_THAT(judged(expected, fault), Is(Verdict::wrong_error, "another device assert"));
  fault.output.assertion = DeviceAssert{.condition = "label < classes"};
  EXPECT_THAT(judged(expected, fault), Is(Verdict::pass, ""));
}

TEST(Judge, ChecksExceptionsAndStatuses) {
  Step thrown = failed(Point::call, 0);
  thrown.exception = "logits must have rank 2";
  EXPECT_THAT(judged({.point = Point::call, .exception = "rank"}, finished({thrown})),
              Is(Verdict::pass, ""));
  EXPECT_THAT(judged({.point = Point::call, .exception = "shape"}, finished({thrown})),
              Is(Verdict::wrong_error, "rank"));
  EXPECT_THAT(judged({.point = Point::call, .status = 7}, finished({thrown})),
              Is(Verdict::wrong_error, "not status 7"));
}

class JudgeSteps : public testing::Test {
 protected:
  /// Judges a case of four launches, "a" to "d", in which number `failing` fails.
  static CaseVerdict fails_at(std::size_t failing, const std::string& step,
                              const std::string& earliest = "") {
    std::vector<Step> all;
    for (const char* name : {"a", "b", "c", "d"}) {
      all.push_back(succeeded(Point::launch, name));
    }
    std::vector<Step> taken = all;
    taken.resize(failing);
    taken.push_back(failed(Point::launch, assert_failed, all[failing].name));
    return judged(
        {.error = assert_failed, .point = Point::launch, .step = step, .earliest = earliest},
        finished(taken), finished(all));
  }
};

TEST_F(JudgeSteps, TellsEarlyAndLateFromRight) {
  EXPECT_THAT(fails_at(0, "b"), Is(Verdict::wrong_point, "early, at launch 'a'"));
  EXPECT_THAT(fails_at(1, "b"), Is(Verdict::pass, ""));
  EXPECT_THAT(fails_at(2, "b"), Is(Verdict::wrong_point, "late, at launch 'c'"));
}

TEST_F(JudgeSteps, AnUnnamedStepIsTheFirstOfItsPoint) {
  EXPECT_THAT(fails_at(0, ""), Is(Verdict::pass, ""));
  EXPECT_THAT(fails_at(1, ""), Is(Verdict::wrong_point, "late"));
}

TEST_F(JudgeSteps, AWindowIncludesBothItsEndsAndNoMore) {
  EXPECT_THAT(fails_at(0, "c", "b"), Is(Verdict::wrong_point, "early"));
  EXPECT_THAT(fails_at(1, "c", "b"), Is(Verdict::pass, ""));
  EXPECT_THAT(fails_at(2, "c", "b"), Is(Verdict::pass, ""));
  EXPECT_THAT(fails_at(3, "c", "b"), Is(Verdict::wrong_point, "late"));
}

TEST_F(JudgeSteps, AMisspeltStepNeverPasses) {
  EXPECT_THAT(fails_at(2, "typo", "a"), Is(Verdict::wrong_point, "has no step launch 'typo'"));
}

TEST(Judge, AFailureOutsideTheStepsMatchesNothing) {
  Step outside = failed(Point::sync, assert_failed, "the end of the case");
  outside.declared = false;
  EXPECT_EQ(judged(assert_at_sync(), finished({outside}, true)).kind, Verdict::wrong_point);

  Expectation with_window = assert_at_sync();
  with_window.earliest = "first";
  EXPECT_EQ(judged(with_window, finished({succeeded(Point::launch, "first"), outside}, true)).kind,
            Verdict::wrong_point);
}

TEST(Judge, ABadControlOutranksARightFault) {
  const auto with = [](const Observation& control) {
    return judged(assert_at_sync(), asserts_at_sync(), control);
  };
  EXPECT_THAT(with(asserts_at_sync()), Is(Verdict::control_failed, "still gives cudaErrorAssert"));
  EXPECT_THAT(with(finished({failed(Point::result, 0)})),
              Is(Verdict::control_failed, "wrong result"));
  EXPECT_THAT(with(finished({}, true)), Is(Verdict::control_failed, "no error, sticky"));
  EXPECT_THAT(with({.ending = Ending::crashed, .detail = "died"}),
              Is(Verdict::control_failed, "died"));
  EXPECT_THAT(with({.ending = Ending::broken, .detail = "gate"}),
              Is(Verdict::harness_error, "gate"));
  EXPECT_THAT(with(finished({failed(Point::launch, 209)})),
              Is(Verdict::control_failed, "CMAKE_CUDA_ARCHITECTURES=90"));
}

TEST(Judge, AControlThatSkipsAllowsNoPassAndHidesNoMiss) {
  const Observation skipped{.ending = Ending::skipped, .detail = "no time"};
  EXPECT_THAT(judged(assert_at_sync(), asserts_at_sync(), skipped), Is(Verdict::skip, "no time"));
  EXPECT_EQ(judged(assert_at_sync(), clean(), skipped).kind, Verdict::missed);
}

TEST(MisreportedAssert, NeedsTheExpectedAssertAndALaunchFailure) {
  constexpr int launch_failure = 719;
  Expectation expected = assert_at_sync();
  expected.assertion = DeviceAssert{.condition = "label < classes"};
  const auto gave = [](int error, const std::optional<DeviceAssert>& printed) {
    Observation fault = finished({failed(Point::sync, error)}, true);
    fault.output.assertion = printed;
    return fault;
  };
  EXPECT_TRUE(is_misreported_assert(expected, gave(launch_failure, expected.assertion)));
  EXPECT_FALSE(is_misreported_assert(expected, gave(illegal_address, expected.assertion)));
  EXPECT_FALSE(is_misreported_assert(expected, gave(launch_failure, std::nullopt)));
  EXPECT_FALSE(
      is_misreported_assert(expected, gave(launch_failure, DeviceAssert{.condition = "other"})));
  expected.error = illegal_address;
  EXPECT_FALSE(is_misreported_assert(expected, gave(launch_failure, expected.assertion)));
}

TEST(Judge, PassesExactlyWhenAllThreePartsAgree) {
  expect_property([] {
    const auto error = rc::gen::element(1, illegal_address, assert_failed);
    const auto point = rc::gen::element(Point::init, Point::call, Point::launch, Point::sync);
    const Expectation expected{
        .error = *error, .point = *point, .sticky = *rc::gen::arbitrary<bool>()};
    const Step step = failed(*point, *error);
    const bool sticky = *rc::gen::arbitrary<bool>();
    const bool agree =
        step.error == expected.error && step.point == expected.point && sticky == expected.sticky;
    RC_ASSERT((judged(expected, finished({step}, sticky)).kind == Verdict::pass) == agree);
  });
}

CaseVerdict combined(const std::vector<Verdict>& verdicts) {
  std::vector<Attempt> attempts(verdicts.size());
  std::ranges::transform(verdicts, attempts.begin(),
                         [](Verdict verdict) { return Attempt{.verdict = {.kind = verdict}}; });
  return combine(attempts);
}

TEST(Combine, AttemptsThatDisagreeAreFlaky) {
  using enum Verdict;
  EXPECT_EQ(combined({pass, pass}).kind, pass);
  EXPECT_EQ(combined({missed, missed}).kind, missed);
  EXPECT_THAT(combined({pass, missed, pass}), Is(flaky, "2 pass, 1 missed"));
  EXPECT_EQ(combined({pass, skip}).kind, flaky);
  EXPECT_EQ(combined({pass, unconfirmed}).kind, unconfirmed);
  EXPECT_EQ(combined({pass, unconfirmed, crash}).kind, flaky);
  EXPECT_EQ(combined({pass, missed, harness_error}).kind, harness_error);
}

}  // namespace
}  // namespace cufault::test
