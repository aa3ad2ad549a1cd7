#include <fstream>

#include <gmock/gmock.h>

#include <cufault/base/text.hpp>
#include <cufault/sweep/expected_results.hpp>
#include <cufault/system/scratch_folder.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

class Results : public testing::Test {
 protected:
  std::filesystem::path file_of(const std::string& bytes) {
    const std::filesystem::path path = folder_.path() / concat(++files_);
    std::ofstream(path) << bytes;
    return path;
  }

  StableContent learnt_from(const std::string& first, const std::string& second) {
    StableContent content(file_of(first));
    content.learn(file_of(second));
    return content;
  }

  /// Empty if there is none.
  std::string difference(const StableContent& content, const std::string& other,
                         Match match = Match::exactly) {
    return content.find_difference(file_of(other), match).value_or("");
  }

 private:
  ScratchFolder folder_;
  int files_ = 0;
};

TEST_F(Results, OnlyTheWordsThatVaryAreLeftOut) {
  const StableContent content = learnt_from("pid 1 loss 0.5\nend", "pid 22 loss 0.5\nend");
  EXPECT_EQ(difference(content, "pid 333 loss 0.5\nend"), "");
  EXPECT_EQ(difference(content, "pid 333 loss 0.6\nend"), "line 1");
  EXPECT_EQ(difference(content, "pid nan loss 0.5\nend"), "line 1");
  EXPECT_EQ(difference(content, "pid 3 loss 0.5"), "line 2");
}

TEST_F(Results, ATimingIsLeftOutEvenIfItWasTheSame) {
  const std::string text = "0 s, 1.0ms, 5 GB/s\n[12:00:01] \"seconds\": 0\nsum 4";
  const StableContent content = learnt_from(text, text);
  EXPECT_EQ(difference(content, "1 s, 2.5ms, 4 GB/s\n[12:01:00] \"seconds\": 2\nsum 4"), "");
  EXPECT_FALSE(learnt_from("done in 0 s", "done in 0 s").can_judge());
}

TEST_F(Results, MessagesMayBeAddedToALogButNotToAResult) {
  const StableContent content = learnt_from("on GPU\nsum 4", "on GPU\nsum 4");
  EXPECT_EQ(difference(content, "on GPU\nsum 4\nsum 4"), "line 3");
  EXPECT_EQ(difference(content, "retrying\non GPU\nsum 4", Match::every_line), "");
  EXPECT_EQ(difference(content, "on CPU\nsum 4", Match::every_line), "line 1");
  EXPECT_EQ(difference(content, "on CPU\nsum 4", Match::number_lines), "");
  EXPECT_EQ(difference(content, "on CPU\nsum 0", Match::number_lines), "line 2");
}

TEST_F(Results, WordsAloneAreNoResultWhereTheNumbersVary) {
  EXPECT_FALSE(learnt_from("loss 0.1\ndone", "loss 0.2\ndone").can_judge());
  EXPECT_FALSE(learnt_from("", "").can_judge());
  EXPECT_TRUE(learnt_from("PASS", "PASS").can_judge());
}

TEST_F(Results, AFewBytesOfABinaryFileMayVary) {
  const std::string data(100'000, '\0');
  const StableContent content = learnt_from('a' + data, 'b' + data);
  EXPECT_EQ(difference(content, 'c' + data), "");
  EXPECT_EQ(difference(content, 'c' + data.substr(1) + 'x'), "byte 100000");
  EXPECT_EQ(difference(content, 'c' + data.substr(9)), "byte 99992");
  EXPECT_FALSE(learnt_from(data, std::string(100'000, 'x')).can_judge());
}

TEST_F(Results, ACleanRunThatWasLearntFromIsNeverDifferent) {
  expect_property([this] {
    const auto text =
        rc::gen::container<std::string>(rc::gen::elementOf(std::string("a12 \n\n\0", 7)));
    const std::vector runs{*text, *text, *text};
    StableContent content = learnt_from(runs[0], runs[1]);
    content.learn(file_of(runs[2]));
    for (const std::string& run : runs) {
      RC_ASSERT(difference(content, run).empty());
    }
  });
}

TEST_F(Results, ACacheIsNoResult) {
  const RunResults clean{.output = file_of(""), .files = {{"__pycache__/a.pyc", file_of("1")}}};
  const ExpectedResults expected(clean);
  EXPECT_FALSE(expected.has_stable_output());
  EXPECT_EQ(expected.find_difference({.output = clean.output}, false), std::nullopt);
}

TEST_F(Results, ACopyThatVariesMustStillBeMade) {
  const auto run_with = [&](std::map<std::uint64_t, CopiedBytes> copies) {
    const CopiedBytes all{copies.size(), copies.rbegin()->second.digest};
    return RunResults{.output = file_of(""), .all_copies = all, .copies = std::move(copies)};
  };
  ExpectedResults expected(run_with({{1, {400, 7}}, {2, {4, 1}}}));
  expected.learn(run_with({{1, {400, 7}}, {2, {4, 2}}}));
  EXPECT_EQ(expected.compare_copies(run_with({{1, {400, 7}}, {2, {4, 3}}})), CopyMatch::same);
  EXPECT_EQ(expected.compare_copies(run_with({{1, {400, 8}}, {2, {4, 3}}})), CopyMatch::different);
  EXPECT_EQ(expected.compare_copies(run_with({{1, {400, 7}}})), CopyMatch::incomplete);
}

}  // namespace
}  // namespace cufault::test
