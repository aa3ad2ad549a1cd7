#include <gtest/gtest.h>

#include <cufault/base/text.hpp>
#include <cufault/errors/device_assert.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

TEST(ParseDeviceAssert, ReadsEveryPart) {
  EXPECT_EQ(parse_device_assert(
                "src/loss.cu:25: void ns::<unnamed>::loss(const T *, int) [with T = float]: "
                "block: [24,1,2], thread: [9,0,3] Assertion `a[i] < 3 && \"x` y\"` failed."),
            (DeviceAssert{.condition = "a[i] < 3 && \"x` y\"",
                          .kernel = "void ns::<unnamed>::loss(const T *, int) [with T = float]",
                          .file = "src/loss.cu",
                          .line = 25,
                          .block = Index3{24, 1, 2},
                          .thread = Index3{9, 0, 3}}));
}

TEST(ParseDeviceAssert, ReadsAPathWithAColonAndNoKernel) {
  EXPECT_EQ(
      parse_device_assert("C:\\k.cu:7: block: [0,0,0], thread: [1,0,0] Assertion `ok` failed.\r"),
      (DeviceAssert{.condition = "ok",
                    .file = "C:\\k.cu",
                    .line = 7,
                    .block = Index3{0, 0, 0},
                    .thread = Index3{1, 0, 0}}));
}

TEST(ParseDeviceAssert, IgnoresOtherLines) {
  for (const char* line : {"", "prog: main.cpp:3: int main(): Assertion `x' failed.",
                           "k.cu:7: k: block: [0,0], thread: [1,0,0] Assertion `ok` failed.",
                           "k.cu: k: block: [0,0,0], thread: [1,0,0] Assertion `ok` failed.",
                           "k.cu:7: k: block: [0,0,0], thread: [1,0,0] Assertion `cut sh"}) {
    EXPECT_EQ(parse_device_assert(line), std::nullopt) << line;
  }
}

TEST(ParseDeviceAssert, KeepsAnyCondition) {
  expect_property([](const std::string& condition) {
    const auto parsed = parse_device_assert(
        concat("k.cu:7: k: block: [0,0,0], thread: [1,0,0] Assertion `", condition, "` failed."));
    RC_ASSERT(parsed.value_or(DeviceAssert{.condition = "unparsed"}).condition == condition);
  });
}

TEST(MatchDeviceAssert, EachGivenFieldMustAgree) {
  const DeviceAssert seen{.condition = "a < b",
                          .kernel = "void k()",
                          .file = "dir/k.cu",
                          .line = 7,
                          .block = Index3{1, 0, 0},
                          .thread = Index3{2, 0, 0}};
  EXPECT_TRUE(matches({}, seen));
  EXPECT_TRUE(matches(seen, seen));
  EXPECT_TRUE(matches({.condition = "< b", .kernel = "k", .file = "k.cu"}, seen));
  for (const DeviceAssert& other : std::vector<DeviceAssert>{{.condition = "c"},
                                                             {.kernel = "z"},
                                                             {.file = "j.cu"},
                                                             {.line = 8},
                                                             {.block = seen.thread},
                                                             {.thread = seen.block}}) {
    EXPECT_FALSE(matches(other, seen)) << describe(other);
  }
}

}  // namespace
}  // namespace cufault::test
