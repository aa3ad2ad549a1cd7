#include <gmock/gmock.h>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/selection.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

using testing::StrEq;
using testing::ThrowsMessage;

TEST(Glob, MatchesNamesPatternsAndFamilies) {
  for (const char* glob :
       {"labels/one_based", "labels/*", "*based", "labels", "labels/", "l?bels"}) {
    EXPECT_TRUE(matches_glob(glob, "labels/one_based")) << glob;
  }
  for (const char* glob : {"", "label", "one_based", "memory/*", "["}) {
    EXPECT_FALSE(matches_glob(glob, "labels/one_based")) << glob;
  }
}

TEST(Glob, ANearMissSuggestsTheName) {
  const std::vector<std::string> names{"labels/one_based", "memory/null_write"};
  EXPECT_THAT([&] { require_matches({"nul_write"}, names); },
              ThrowsMessage<CommandError>(
                  StrEq("no case matches 'nul_write'; did you mean memory/null_write?")));
  EXPECT_THAT([&] { require_matches({"labels", "banana"}, names); },
              ThrowsMessage<CommandError>(StrEq("no case matches 'banana'")));
}

TEST(Shard, RefusesAnythingButKOfN) {
  for (const char* text :
       {"", "1", "0/2", "3/2", "1/0", "-1/2", "1/2/3", "a/b", "1/99999999999999999999"}) {
    EXPECT_FALSE(parse_shard(text).has_value()) << text;
  }
  EXPECT_EQ(parse_shard("2/3").value_or(Shard{}).index, 2U);
}

TEST(Shard, EachCaseIsInExactlyOne) {
  expect_property([](std::size_t position) {
    const auto count = *rc::gen::inRange<std::size_t>(1, 20);
    int holders = 0;
    for (std::size_t index = 1; index <= count; ++index) {
      holders += in_shard({.index = index, .count = count}, position) ? 1 : 0;
    }
    RC_ASSERT(holders == 1);
  });
}

}  // namespace
}  // namespace cufault::test
