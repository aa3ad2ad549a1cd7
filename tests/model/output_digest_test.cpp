#include <gmock/gmock.h>

#include <cufault/base/text.hpp>
#include <cufault/model/output_digest.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

std::string assert_line(int thread) {
  return concat("k.cu:7: k: block: [0,0,0], thread: [", thread, ",0,0] Assertion `ok` failed.\n");
}

OutputDigest digest(std::string_view text, std::size_t chunk = 65536) {
  OutputDigester digester;
  for (std::size_t at = 0; at < text.size(); at += chunk) {
    digester.feed(text.substr(at, chunk));
  }
  return std::move(digester).finish();
}

TEST(OutputDigest, KeepsTheFirstAssertLongAfterItHasLeftTheTail) {
  std::string text = "starting\n";
  for (int thread = 3; thread < 5000; ++thread) {
    text += assert_line(thread);
  }
  const OutputDigest kept = digest(text + "the end");
  EXPECT_EQ(kept.assertion.value_or(DeviceAssert{}).thread, (Index3{3, 0, 0}));
  EXPECT_LE(kept.tail.size(), OutputDigester::tail_bytes);
  EXPECT_THAT(kept.tail,
              testing::AllOf(testing::StartsWith("k.cu:7"), testing::EndsWith("\nthe end")));
  EXPECT_EQ(kept.bytes, text.size() + 7);
}

TEST(OutputDigest, SetsTheDriversLinesApartWithoutTheirTimes) {
  const OutputDigest kept =
      digest("mine\n[10:00:00.001][42][CUDA][E] too many threads\nmine too\n");
  EXPECT_THAT(kept.driver_log, testing::ElementsAre("[CUDA][E] too many threads"));
  EXPECT_EQ(kept.tail, "mine\nmine too");
}

TEST(OutputDigest, DoesNotDependOnHowTheBytesArrive) {
  expect_property([] {
    const auto piece = rc::gen::element<std::string>(assert_line(1), assert_line(2), "\n", "noise",
                                                     "[1][2][CUDA][E] no\n", std::string(900, 'x'));
    const std::string text = join(*rc::gen::container<std::vector<std::string>>(piece), "");
    const OutputDigest whole = digest(text);
    const OutputDigest chunked = digest(text, *rc::gen::inRange<std::size_t>(7, 300));
    RC_ASSERT(whole.assertion == chunked.assertion);
    RC_ASSERT(whole.driver_log == chunked.driver_log);
    RC_ASSERT(whole.tail == chunked.tail);
  });
}

}  // namespace
}  // namespace cufault::test
