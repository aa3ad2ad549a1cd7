#include <algorithm>
#include <bit>
#include <set>

#include <gmock/gmock.h>

#include <cufault/base/exit_code.hpp>
#include <cufault/base/text.hpp>
#include <cufault/errors/error_codes.hpp>
#include <cufault/inject/rule.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Empty if the rule is taken.
std::string error_of(const std::string& text) {
  try {
    parse_rule(text);
    return "";
  } catch (const CommandError& error) {
    EXPECT_EQ(error.exit_code(), exit_code::usage);
    return error.what();
  }
}

std::vector<std::uint64_t> firings_among(const std::string& text, std::uint64_t matches) {
  const Rule rule = parse_rule(text);
  std::vector<std::uint64_t> due;
  for (std::uint64_t ordinal = 1; ordinal <= matches; ++ordinal) {
    if (fires_on(rule, ordinal)) {
      due.push_back(ordinal);
    }
  }
  return due;
}

std::pair<std::uint64_t, std::uint64_t> size_range(const std::string& text) {
  const SizeRange range = parse_rule("alloc:size=" + text).size.value_or(SizeRange{1, 0});
  return {range.min, range.max};
}

TEST(Rule, ACallAloneGivesItsUsualErrorEveryTime) {
  for (const CallKind kind : all_values<CallKind>()) {
    const std::string text(name_of(kind));
    const Rule rule = parse_rule(text);
    EXPECT_EQ(std::tuple(rule.kind, rule.effect, rule.error),
              std::tuple(kind, Effect::error, default_error(kind)));
    EXPECT_THAT(firings_among(text, 3), ElementsAre(1, 2, 3));
  }
}

TEST(Rule, KeepsItsTextAndAKernelsNamespaces) {
  const Rule rule = parse_rule("launch:kernel=ops::*,site=00000000000000fF,assert");
  EXPECT_EQ(rule.text, "launch:kernel=ops::*,site=00000000000000fF,assert");
  EXPECT_EQ(rule.kernel, "ops::*");
  EXPECT_EQ(rule.site, 255U);
  EXPECT_EQ(rule.effect, Effect::device_assert);
}

TEST(Rule, ASizeIsOneNumberOrARangeWithBothEnds) {
  using Range = std::pair<std::uint64_t, std::uint64_t>;
  EXPECT_EQ(size_range("4000"), Range(4000, 4000));
  EXPECT_EQ(size_range("..64K"), Range(0, 65536));
  EXPECT_EQ(size_range("1M.."), Range(1U << 20U, SizeRange{}.max));
  EXPECT_EQ(size_range("1MiB..8G"), Range(1U << 20U, 8ULL << 30U));
  const SizeRange range{2, 3};
  EXPECT_THAT((std::array{range.holds(1), range.holds(2), range.holds(3), range.holds(4)}),
              ElementsAre(false, true, true, false));
}

TEST(Rule, ADelayHasAUnit) {
  EXPECT_EQ(parse_rule("sync:delay=200us").delay, 200us);
  EXPECT_EQ(parse_rule("sync:delay=50ms").delay, 50ms);
  EXPECT_EQ(parse_rule("sync:delay=1.5s").delay, 1500ms);
}

TEST(Rule, ADelayIsExactThoughItsFractionIsNoDouble) {
  EXPECT_EQ(parse_rule("sync:delay=1.001ms").delay, 1001us);
}

TEST(Rule, AnErrorMayBeSpelledInAnyOfItsWays) {
  for (const std::string name :
       {"2", "oom", "cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY", "out-of-memory"}) {
    EXPECT_EQ(parse_rule("sync:error=" + name).error, error_code::out_of_memory) << name;
  }
}

TEST(Rule, EveryErrorThatCufaultPrintsByNameCanBeGivenBack) {
  for (int code = 1; code < 1000; ++code) {
    if (const std::string name = error_name(code); !name.ends_with(')')) {
      EXPECT_EQ(parse_rule("sync:error=" + name).error, code) << name;
    }
  }
}

TEST(Rule, ABadValueIsRefusedWithItsKey) {
  for (const std::string part : {"size=",
                                 "size=..",
                                 "size=2..1",
                                 "size=1.5M",
                                 "size=1T",
                                 "size=-1",
                                 "size=1..2..3",
                                 "size=17179869184G",
                                 "nth",
                                 "nth=0",
                                 "nth=-1",
                                 "nth=18446744073709551616",
                                 "from=0",
                                 "p=0",
                                 "p=1.1",
                                 "p=nan",
                                 "p=half",
                                 "seed=x",
                                 "error=0",
                                 "error=cudaSuccess",
                                 "error=1000",
                                 "error=",
                                 "delay=5",
                                 "delay=0.5us",
                                 "delay=3601s",
                                 "delay=1.2.3s",
                                 "to=gpu",
                                 "site=12",
                                 "site=000000000000000g",
                                 "nan=f8",
                                 "flip=1"}) {
    const std::string key = part.substr(0, part.find('='));
    EXPECT_THAT(error_of("copy:" + part), HasSubstr(concat("'copy:", part, "': ", key, ' ')));
  }
}

TEST(Rule, AKeyOfAnotherCallIsRefusedWithThoseThatFit) {
  EXPECT_THAT(error_of("alloc:assert"),
              AllOf(HasSubstr("size"), HasSubstr("delay"), Not(HasSubstr("kernel"))));
  EXPECT_THAT(error_of("launch:size=1"), AllOf(HasSubstr("kernel"), Not(HasSubstr(" to,"))));
  EXPECT_THAT(error_of(""), AllOf(HasSubstr("init"), HasSubstr("peer")));
}

TEST(Rule, PartsThatContradictEachOtherAreRefused) {
  EXPECT_THAT(error_of("alloc:nth=1,nth=2"), HasSubstr("nth is given twice"));
  EXPECT_THAT(error_of("copy:flip,error=1"), HasSubstr("one effect"));
  EXPECT_THAT(error_of("alloc:nth=1,from=2"), HasSubstr("cannot be combined with from or p"));
  EXPECT_THAT(error_of("alloc:p=0.5,nth=2"), HasSubstr("cannot be combined with from or p"));
  EXPECT_THAT(error_of("copy:at=1"), HasSubstr("flip or nan"));
}

TEST(Rule, AnyTextIsTakenOrRefusedByName) {
  expect_property([] {
    const auto piece = rc::gen::oneOf(
        rc::gen::element<std::string>("size=", "nth=", "p=", "delay=", "flip", ",", "..", "1", "M"),
        rc::gen::arbitrary<std::string>());
    const std::string text =
        "copy:" +
        join(*rc::gen::resize(4, rc::gen::container<std::vector<std::string>>(piece)), "");
    const std::string error = error_of(text);
    RC_ASSERT(error.empty() || error.starts_with("bad rule 'copy:"));
  });
}

TEST(FiresOn, NthFiresOnceAndFromGoesOn) {
  EXPECT_THAT(firings_among("alloc:nth=3", 5), ElementsAre(3));
  EXPECT_THAT(firings_among("alloc:from=3", 5), ElementsAre(3, 4, 5));
}

TEST(FiresOn, AProbabilityIsMetOverManyCalls) {
  EXPECT_NEAR(static_cast<double>(firings_among("alloc:p=0.01", 100'000).size()), 1000, 150);
  EXPECT_NE(firings_among("alloc:p=0.5,seed=1", 64), firings_among("alloc:p=0.5,seed=2", 64));
}

TEST(FiresOn, ALikelierRuleFiresWhereverARarerOneDoes) {
  expect_property([](std::uint64_t seed) {
    RC_ASSERT(std::ranges::includes(firings_among(concat("alloc:p=0.6,seed=", seed), 50),
                                    firings_among(concat("alloc:from=9,p=0.3,seed=", seed), 50)));
  });
}

TEST(Corruption, AtCountsBitsOrElements) {
  const auto place = [](const char* rule) {
    const Corruption corruption = corruption_for(parse_rule(rule), 16, 1).value_or(Corruption{});
    return std::tuple<std::uint64_t, std::uint32_t, int, int>(corruption.offset, corruption.length,
                                                              corruption.keep, corruption.toggle);
  };
  EXPECT_THAT(place("copy:flip,at=127"), testing::FieldsAre(15, 1, 0xFF, 0x80));
  EXPECT_THAT(place("copy:nan,at=3"), testing::FieldsAre(12, 4, 0, 0xFF));
  EXPECT_THAT(place("copy:nan=bf16,at=3"), testing::FieldsAre(6, 2, 0, 0xFF));
}

TEST(Corruption, ACopyThatIsTooShortGetsNone) {
  EXPECT_FALSE(corruption_for(parse_rule("copy:flip"), 0, 1));
  EXPECT_FALSE(corruption_for(parse_rule("copy:flip,at=128"), 16, 1));
  EXPECT_FALSE(corruption_for(parse_rule("copy:nan=f64"), 7, 1));
  EXPECT_FALSE(corruption_for(parse_rule("copy:nan,at=3"), 15, 1));
}

TEST(Corruption, IsOneBitOrOneElementInsideTheCopy) {
  expect_property([](std::uint64_t seed, std::uint64_t ordinal) {
    const auto bytes = *rc::gen::inRange<std::uint64_t>(8, 1ULL << 40U);
    const auto corruption = [&](const char* effect) {
      return corruption_for(parse_rule(concat("copy:", effect, ",seed=", seed)), bytes, ordinal)
          .value_or(Corruption{});
    };
    const Corruption flip = corruption("flip");
    const Corruption nan = corruption("nan=f64");
    RC_ASSERT(flip.offset < bytes && std::has_single_bit(flip.toggle));
    RC_ASSERT(nan.offset % 8 == 0U && nan.length == 8U && nan.offset + 8 <= bytes);
  });
}

TEST(Corruption, ARareRuleStillReachesEveryByte) {
  const char* const text = "copy:flip,p=0.01";
  std::set<std::uint64_t> offsets;
  for (const std::uint64_t ordinal : firings_among(text, 30'000)) {
    offsets.insert(corruption_for(parse_rule(text), 16, ordinal).value_or(Corruption{}).offset);
  }
  EXPECT_EQ(offsets.size(), 16U);
}

}  // namespace
}  // namespace cufault::test
