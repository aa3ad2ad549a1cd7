#include <gmock/gmock.h>

#include <cufault/errors/xid.hpp>

namespace cufault {
namespace {

TEST(Xid, OnlyThoseOfAFaultAreExpectedAndOnlyWhereKernelsFault) {
  const XidCounts counts{{13, 2}, {31, 1}, {43, 3}, {79, 1}};
  EXPECT_EQ(describe_unexpected(judge_xids(XidSource::nvml, counts, true)), "Xid 79 (once)");
  EXPECT_EQ(describe_unexpected(judge_xids(XidSource::nvml, {{43, 3}}, true)), std::nullopt);
  EXPECT_EQ(describe_unexpected(judge_xids(XidSource::nvml, {{43, 3}}, false)), "Xid 43 (3 times)");
}

TEST(Xid, NoneIsNotUnknown) {
  EXPECT_EQ(describe(Xids{XidSource::kernel_log}), "Xids: none");
  EXPECT_THAT(describe(Xids{}), testing::StartsWith("Xids: unknown"));
}

TEST(Xid, IsReadFromTheLogOfItsOwnGpu) {
  const auto read = [](const char* line) { return xid_in_log_line(line, "0000:3B:00.0"); };
  EXPECT_EQ(read("4,91,5120,-;NVRM: Xid (PCI:0000:3b:00): 31, pid=7, name=a"), 31);
  EXPECT_EQ(read("NVRM: Xid (PCI:0000:3b:00.0): 119"), 119);
  EXPECT_EQ(read("NVRM: Xid (PCI:0000:3b:00 GPU-I:05): 94, pid=7"), 94);
  EXPECT_EQ(read("NVRM: Xid (PCI:0000:3c:00): 31, pid=7"), std::nullopt);
  EXPECT_EQ(read("NVRM: GPU at PCI:0000:3b:00: GPU-1 (a): 31"), std::nullopt);
  EXPECT_EQ(read("NVRM: Xid (PCI:0000:3b:00): "), std::nullopt);
  EXPECT_EQ(read("NVRM: Xid (PCI:"), std::nullopt);
}

}  // namespace
}  // namespace cufault
