#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include <cufault/base/text.hpp>
#include <cufault/compare/read_record.hpp>

namespace cufault {
namespace {

std::string counting_result(const std::string& name, int count) {
  return concat(R"({"suite": "s", "detector": "plain", "verdict": "pass", "observed": {},)",
                R"("case": ")", name, R"(", "values": [{"name": "n", "value": ")", count, "\"}]}");
}

std::string write_record(const std::string& name, int count) {
  std::string path = testing::TempDir() + name;
  std::ofstream(path) << R"({"format": "cufault-run", "version": 1, "complete": true,)"
                      << R"("environment": {}, "results": [)" << counting_result("same", 1) << ','
                      << counting_result("own", count) << "]}";
  return path;
}

TEST(ReadFleet, KeepsOneCopyOfEqualListsAndOfEqualResults) {
  const std::vector paths{write_record("cufault_pool_a.json", 2),
                          write_record("cufault_pool_b.json", 2),
                          write_record("cufault_pool_c.json", 3)};
  const std::vector<StoredRecord> records = read_fleet(paths).records;
  for (const std::string& path : paths) {
    std::filesystem::remove(path);
  }
  ASSERT_EQ(records.size(), 3U);
  const auto result_of = [&](std::size_t record, std::size_t result) {
    return &records[record].results->at(result).get();
  };
  EXPECT_EQ(records[0].results, records[1].results);
  EXPECT_EQ(result_of(0, 0), result_of(2, 0));
  EXPECT_EQ(result_of(2, 1)->answers.values.front().text, "3");
}

}  // namespace
}  // namespace cufault
