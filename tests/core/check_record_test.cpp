// The agreement on one offender, with the host standing in for racing threads.

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>
#include <vector>

#include <gmock/gmock.h>

#include <cufault/core/detail/check_record.hpp>

#include "support/property.hpp"

namespace cufault::detail {
namespace {

Word raise_now(Word* word, Word value) { return std::exchange(*word, std::max(*word, value)); }

Offence offence_at(std::int64_t position, int line, std::int64_t value) {
  return {"claim", "file.cu", line, ValueKind::int64, position, static_cast<Word>(value), 0, 9};
}

struct Record : CheckRecord {
  Record() : CheckRecord{&raised, 0, 0, {}} {}

  int raised = 0;
};

TEST(CheckRecord, EndsWithTheFirstOffenderHoweverTheWritesInterleave) {
  using Key = std::tuple<std::uint32_t, std::int64_t, int>;
  test::expect_property([](const std::vector<std::int64_t>& values, unsigned seed) {
    RC_PRE(!values.empty());
    std::mt19937 random(seed);
    Record record;
    std::vector<std::pair<Word*, Word>> delayed;
    const auto raise_later = [&](Word* word, Word value) {
      if (word == &record.best_rank) {
        return raise_now(word, value);
      }
      delayed.emplace_back(word, value);
      return Word{0};
    };
    std::vector<Key> keys;
    for (const std::int64_t value : values) {
      // So few that keys repeat, as they do when a graph is replayed on other data.
      const auto& [launch, position, line] =
          keys.emplace_back(random() % 3, (random() % 4) << 33U, 1 + (random() % 3));
      offer(record, launch, offence_at(position, line, value), raise_later);
    }
    std::shuffle(delayed.begin(), delayed.end(), random);
    for (const auto& [word, value] : delayed) {
      raise_now(word, value);
    }

    const auto first = std::min_element(keys.begin(), keys.end());
    const CheckFailure failure = read_failure(record);
    RC_ASSERT(record.raised == 1);
    RC_ASSERT(failure.position == std::get<1>(*first));
    RC_ASSERT(failure.line == std::get<2>(*first));
    RC_ASSERT(std::get<std::int64_t>(failure.value) ==
              values[static_cast<std::size_t>(first - keys.begin())]);
  });
}

TEST(CheckRecord, TakesTheLastLaunchAndPositionThatItCanRank) {
  Record record;
  offer(record, last_ranked_launch, offence_at(INT64_MAX, 255, 7), raise_now);
  EXPECT_EQ(read_failure(record).position, INT64_MAX);
}

TEST(CheckRecord, KeepsTheStartOfALongClaimAndTheEndOfALongPath) {
  const std::string claim = std::string(64, 'c') + "lost";
  const std::string path = "lost" + std::string(61, 'f') + ".cu";
  Record record;
  offer(record, 0, {claim.c_str(), path.c_str(), 70'000, ValueKind::int64, 0, 0, 0, 0}, raise_now);
  const CheckFailure failure = read_failure(record);
  EXPECT_EQ(failure.claim, claim.substr(0, 64));
  EXPECT_EQ(failure.file, path.substr(4));
  EXPECT_EQ(failure.line, 70'000);
}

TEST(CheckFailure, ReadsAsOneLine) {
  const CheckError error({"0 <= p <= 1", "loss.cu", 12, 5, -NAN, 0.0F, 0.1F, 3});
  EXPECT_STREQ(
      error.what(),
      "loss.cu:12: `0 <= p <= 1` failed at position 5: nan is outside [0, 0.1] (3 failures)");
  EXPECT_EQ(error.failure().count, 3U);
}

}  // namespace
}  // namespace cufault::detail
