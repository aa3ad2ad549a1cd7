#include <algorithm>

#include <gmock/gmock.h>

#include <cufault/diagnose/labels.hpp>

#include "../../harness/diagnose/labels/table.hpp"
#include "support/property.hpp"

namespace cufault::labels {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using Fields = std::vector<std::string>;

std::vector<Row> rows_of(std::string_view text, RowSplitter splitter = RowSplitter(','),
                         std::size_t piece_size = std::string_view::npos) {
  std::vector<Row> rows;
  while (!text.empty()) {
    std::string_view piece = text.substr(0, piece_size);
    text.remove_prefix(piece.size());
    while (splitter.take(piece)) {
      rows.push_back(splitter.row());
    }
  }
  while (splitter.finish()) {
    rows.push_back(splitter.row());
  }
  return rows;
}

auto row_at(std::uint64_t line, const Fields& fields) {
  return testing::AllOf(testing::Field(&Row::line, line), testing::Field(&Row::fields, fields));
}

rc::Gen<std::string> text_of(const std::string& letters) {
  return rc::gen::container<std::string>(rc::gen::elementOf(letters));
}

std::string as_field(const std::string& text) {
  std::string field = "\"";
  for (const char letter : text) {
    field.append(letter == '"' ? 2 : 1, letter);
  }
  return field + '"';
}

TEST(LabelRows, AreNumberedByLinesOfEveryEnding) {
  EXPECT_THAT(
      rows_of("a\r\n\r\"b\r\nc\",d\ne"),
      ElementsAre(row_at(1, {"a"}), row_at(2, {""}), row_at(3, {"b\nc", "d"}), row_at(5, {"e"})));
}

TEST(LabelRows, TakeARunOfSpacesAsOneSeparator) {
  EXPECT_THAT(rows_of("  a   \"b c\" 3", RowSplitter(' ')),
              ElementsAre(row_at(1, {"a", "b c", "3"})));
}

TEST(LabelRows, KeepOnlyTheStartOfTheFieldThatIsAskedFor) {
  const auto rows = rows_of("\"a\nb\"," + std::string(1000, '7') + ",c,,", RowSplitter(',', 1));
  ASSERT_THAT(rows, ElementsAre(row_at(1, {std::string(max_field_length, '7')})));
  EXPECT_EQ(rows[0].kept_line, 2);
  EXPECT_EQ(rows[0].width, 5);
  EXPECT_EQ(rows[0].filled, 3);
}

TEST(LabelRows, TellAQuoteThatSwallowsRowsFromOneInText) {
  EXPECT_FALSE(rows_of("\"Hi\" he said,5\" nails").at(0).broken_quote);
  EXPECT_TRUE(rows_of("\"Hi,1\nb,2").at(0).broken_quote);
  EXPECT_TRUE(rows_of("\"Hi,1\n\"Ho,2").at(0).broken_quote);
}

TEST(LabelRows, DoNotDependOnWhereThePiecesEnd) {
  test::expect_property([] {
    const std::string text = *text_of("a1 \t,\"\r\n");
    const RowSplitter splitter(*rc::gen::element(',', ' ', '\t', no_separator));
    const bool same =
        rows_of(text, splitter) == rows_of(text, splitter, *rc::gen::inRange<std::size_t>(1, 5));
    RC_ASSERT(same);
  });
}

TEST(LabelRows, OfTsvWithoutQuotingAreItsLines) {
  test::expect_property([] {
    const auto lines = *rc::gen::inRange<std::size_t>(1, 6);
    std::string text;
    for (std::size_t line = 0; line < lines; ++line) {
      text += "7\t" + *text_of("a \"") + '\n';
    }
    const auto rows = rows_of(text, RowSplitter('\t', 0, 2));
    RC_ASSERT(rows.size() == lines);
    RC_ASSERT(std::ranges::none_of(rows, &Row::broken_quote));
  });
}

TEST(LabelRows, GiveBackAnyQuotedField) {
  test::expect_property([] {
    const Fields fields{*text_of("a ,\"\n"), *text_of("a ,\"\n")};
    const auto rows = rows_of(as_field(fields[0]) + ',' + as_field(fields[1]) + "\r\n");
    const bool same = rows.size() == 1 && rows[0].fields == fields && !rows[0].broken_quote;
    RC_ASSERT(same);
  });
}

TEST(LabelBatches, DescribeTheLastOne) {
  EXPECT_THAT(batches_of(1041, 8), FieldsAre(131, 1, 1, testing::DoubleNear(0.096, 0.001), 3));
  EXPECT_THAT(batches_of(64, 8), FieldsAre(8, 8, 0, 0, 8));
  EXPECT_THAT(batches_of(5, 8), FieldsAre(1, 5, 5, 100, 5));
}

TEST(LabelBatches, NameTheSizeThatASearchOutwardsFindsFirst) {
  for (std::uint64_t rows = 1; rows <= 150; ++rows) {
    for (std::uint64_t size = 1; size <= 40; ++size) {
      std::uint64_t step = 0;
      while (rows % (size - step) != 0 && rows % (size + step) != 0) {
        ++step;
      }
      ASSERT_EQ(batches_of(rows, size).nearest_dividing_size,
                rows % (size - step) == 0 ? size - step : size + step);
    }
  }
}

TEST(LabelCheck, OfNoFilesIsNotAPass) { EXPECT_EQ(check_labels({}, {}).exit_code, 3); }

}  // namespace
}  // namespace cufault::labels
