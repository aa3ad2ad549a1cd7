#include <gtest/gtest.h>

#include <cufault/base/text.hpp>

#include "support/property.hpp"

namespace cufault::test {
namespace {

TEST(Printable, LeavesGoodTextAlone) {
  const std::string text = "na\xC3\xAFve\t<&>\n\xE6\x97\xA5 \xF0\x9F\x98\x80";
  EXPECT_EQ(printable(text), text);
}

TEST(Printable, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("\x1B[2J\r\x07\x7F"), R"(\x1b[2J\x0d\x07\x7f)");
  EXPECT_EQ(printable("\xC2\x9B"), R"(\xc2\x9b)");
  EXPECT_EQ(printable({"\xE2\x80" + std::string("\xAE")}), R"(\xe2\x80\xae)");
}

TEST(Printable, EscapesWhatIsNotUtf8OrNotXml) {
  EXPECT_EQ(printable(std::string(1, '\0')), R"(\x00)");
  EXPECT_EQ(printable("\xC0\xAF"), R"(\xc0\xaf)");                  // Overlong.
  EXPECT_EQ(printable("\xED\xA0\x80"), R"(\xed\xa0\x80)");          // A surrogate.
  EXPECT_EQ(printable("\xEF\xBF\xBF"), R"(\xef\xbf\xbf)");          // U+FFFF.
  EXPECT_EQ(printable("\xF4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");  // Past U+10FFFF.
  EXPECT_EQ(printable("\xE6\x97"), R"(\xe6\x97)");                  // Cut short.
}

TEST(Printable, ItsOutputNeedsNoMoreEscaping) {
  expect_property([](const std::string& bytes) {
    const std::string once = printable(bytes);
    RC_ASSERT(printable(once) == once);
    RC_ASSERT(one_line(bytes).find_first_of("\x1B\r\n") == std::string::npos);
  });
}

TEST(ShellCommand, QuotesOnlyWhatNeedsIt) {
  EXPECT_EQ(shell_command({"run", "a/b", "X=1", "", "a b", "$(x)", "it's", "*"}),
            R"(run a/b X=1 '' 'a b' '$(x)' 'it'\''s' '*')");
}

}  // namespace
}  // namespace cufault::test
