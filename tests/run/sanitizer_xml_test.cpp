#include <gmock/gmock.h>

#include <cufault/run/sanitizer_xml.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

using testing::Field;
using testing::HasSubstr;
using testing::Optional;
using testing::ThrowsMessage;

std::string document(const std::string& records) {
  return R"(<?xml version="1.0" encoding="utf-8"?><ComputeSanitizerOutput>)" + records +
         "</ComputeSanitizerOutput>";
}

std::string record(const std::string& kind, const std::string& text) {
  return "<record><kind>" + kind + "</kind><what><text>" + text + "</text></what></record>";
}

TEST(SanitizerXml, ACleanRunHasNoReport) {
  EXPECT_EQ(read_sanitizer_xml("<ComputeSanitizerOutput/>"), std::nullopt);
}

TEST(SanitizerXml, NamesTheKernelAndLineOfABadAccess) {
  EXPECT_EQ(read_sanitizer_xml(document(R"(<record><kind>Precise</kind>
      <what><text>Invalid __global__ write</text><size>4</size></what>
      <where><func>fill&lt;int&gt;</func><path>a.cu</path><line>12</line></where></record>)")),
            (Report{Finding::invalid_access, "Invalid __global__ write", "fill<int>", "a.cu", 12}));
}

TEST(SanitizerXml, PlacesARaceAtItsFirstAccess) {
  EXPECT_EQ(
      read_sanitizer_xml(document(R"(<record><kind>Analysis</kind><what><text>Race condition</text>
      <source><where><func>writer</func></where></source>
      <destination><where><func>reader</func></where></destination></what></record>)")),
      (Report{Finding::race, "Race condition", "writer"}));
}

TEST(SanitizerXml, AKernelsExceptionHasItsNameInPlaceOfAText) {
  EXPECT_EQ(read_sanitizer_xml(document("<record><kind>Imprecise</kind><what><exception>Warp "
                                        "assert</exception></what></record>")),
            (Report{Finding::kernel_exception, "Warp assert"}));
}

TEST(SanitizerXml, AFailedCallGivesWayToAnythingElse) {
  const std::string calls = record("Api", "first") + record("Api", "second");
  EXPECT_EQ(read_sanitizer_xml(document(calls)), (Report{Finding::api_error, "first"}));
  EXPECT_THAT(read_sanitizer_xml(document(calls + record("Leak", "") + record("Precise", ""))),
              Optional(Field(&Report::finding, Finding::leak)));
}

TEST(SanitizerXml, AKindFromALaterVersionIsStillAFinding) {
  EXPECT_EQ(read_sanitizer_xml(document(record("Novel", "something"))),
            (Report{Finding::other, "Novel: something"}));
}

TEST(SanitizerXml, AnotherDocumentIsNotACleanRun) {
  EXPECT_THAT([] { read_sanitizer_xml("<testsuites/>"); },
              ThrowsMessage<UnreadableReport>(HasSubstr("ComputeSanitizerOutput")));
}

TEST(SanitizerXml, AReportThatIsCutShortIsNeverACleanRun) {
  const std::string whole = document(record("Precise", "Invalid write"));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(read_sanitizer_xml(whole.substr(0, size)), UnreadableReport) << size;
  }
}

TEST(SanitizerXml, AnyTextInARecordGivesAFindingOrAnError) {
  expect_property([](const std::string& text) {
    try {
      RC_ASSERT(read_sanitizer_xml(document(record("Leak", "") + text)).has_value());
    } catch (const UnreadableReport&) {  // NOLINT(bugprone-empty-catch): the other way to be right.
    }
  });
}

}  // namespace
}  // namespace cufault::test
