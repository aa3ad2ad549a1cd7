#include <gmock/gmock.h>

#include <cufault/run/matrix.hpp>

#include "support/observations.hpp"
#include "support/property.hpp"

namespace cufault::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

Result ran(std::string name, Detector detector, Observation fault) {
  Result result = result_with(Verdict::pass, std::move(name));
  result.detector = detector;
  result.attempts.emplace_back().fault = std::move(fault);
  result.seconds = 1;
  return result;
}

TEST(Matrix, CountsWhereEachFamilysMistakesAreCaught) {
  const Observation at_sync = finished({failed(Point::sync, illegal_address)});
  Observation reported = at_sync;
  reported.report = Report{.finding = Finding::invalid_access};
  EXPECT_THAT(
      detector_matrix({ran("memory/null", Detector::sanitizer, reported),
                       ran("memory/null", Detector::plain, at_sync),
                       ran("memory/near", Detector::plain, finished({failed(Point::none, 0)})),
                       ran("api/a/b", Detector::plain, finished({failed(Point::call, 1)})),
                       result_with(Verdict::skip, "peers/copy")}),
      ElementsAre(
          FieldsAre("api", Detector::plain, 1, 0, ElementsAre(DetectionPoint::call), 1),
          FieldsAre("memory", Detector::plain, 2, 0, ElementsAre(DetectionPoint::sync), 2),
          FieldsAre("memory", Detector::sanitizer, 1, 0, ElementsAre(DetectionPoint::tool), 1),
          FieldsAre("peers", Detector::plain, 0, 1, IsEmpty(), 0),
          FieldsAre("", Detector::plain, 3, 1,
                    ElementsAre(DetectionPoint::sync, DetectionPoint::call), 3),
          FieldsAre("", Detector::sanitizer, 1, 0, ElementsAre(DetectionPoint::tool), 1)));
}

TEST(Matrix, AnErrorThatTheControlHasTooIsNoCatch) {
  Result result = ran("a/b", Detector::plain, finished({failed(Point::launch, 209)}));
  result.verdict.kind = Verdict::control_failed;
  EXPECT_THAT(detector_matrix({result}).front(),
              FieldsAre("a", Detector::plain, 1, 0, IsEmpty(), 1));
}

TEST(Matrix, EachResultIsInOneFamilyAndInOneTotal) {
  expect_property([](const std::vector<std::pair<std::string, unsigned>>& cases) {
    const std::vector<Detector> detectors = all_values<Detector>();
    std::vector<Result> results;
    results.reserve(cases.size());
    for (const auto& [name, choice] : cases) {
      results.push_back(ran("/" + name, detectors[choice % detectors.size()], finished({})));
    }
    std::size_t in_families = 0;
    std::size_t in_totals = 0;
    for (const MatrixRow& row : detector_matrix(results)) {
      (row.family.empty() ? in_totals : in_families) += row.ran;
    }
    RC_ASSERT(in_families == cases.size());
    RC_ASSERT(in_totals == cases.size());
  });
}

}  // namespace
}  // namespace cufault::test
