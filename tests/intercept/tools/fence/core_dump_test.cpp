#include "harness/intercept/tools/fence/shim/core_dump.hpp"

#include <gmock/gmock.h>

#include <cufault/base/text.hpp>

#include "harness/intercept/tools/fence/device_lines.hpp"
#include "support/core_dumps.hpp"
#include "support/property.hpp"

namespace cufault::shim::test {
namespace {

using cufault::test::core_dump_of;
using cufault::test::expect_property;
using cufault::test::faulting_instruction;
using cufault::test::kernel_address;
using cufault::test::line_strings;
using cufault::test::line_table;

/// Changes a few bytes, and sometimes cuts off the end.
std::string damaged(std::string bytes) {
  const auto place =
      rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, bytes.size()));
  for (int left = *rc::gen::inRange(1, 20); left > 0; --left) {
    bytes[*place] = *rc::gen::oneOf(rc::gen::element('\0', '\xFF'), rc::gen::arbitrary<char>());
  }
  return *rc::gen::inRange(0, 4) == 3 ? bytes.substr(0, *place) : bytes;
}

std::vector<std::string> lines_at(std::uint64_t instruction) {
  std::vector<std::string> lines;
  for (const Frame& frame : frames_in_line_tables(line_table(), line_strings, instruction)) {
    lines.push_back(describe(frame));
  }
  return lines;
}

TEST(CoreDump, GivesTheAddressOfEachThreadThatReads) {
  const std::string dump = core_dump_of({.symbol = "sum", .address = 0x5000, .readers = 3});
  const DumpedFault fault = read_core_dump(dump).value_or(DumpedFault{});
  EXPECT_EQ(fault.kernel, "sum");
  EXPECT_EQ(fault.instruction, faulting_instruction);
  EXPECT_EQ(fault.block, (Index3{3, 0, 0}));
  ASSERT_EQ(fault.threads.size(), 3U);
  EXPECT_EQ(fault.threads[2].index, (Index3{66, 0, 0}));
  EXPECT_EQ(fault.threads[2].address, 0x5002U);
  EXPECT_FALSE(fault.threads[2].has_moved_on);
}

TEST(CoreDump, GivesTheInstructionOfAWarpThatHasEnded) {
  const std::string dump = core_dump_of({.symbol = "store"});
  const DumpedFault fault = read_core_dump(dump).value_or(DumpedFault{});
  EXPECT_EQ(fault.kernel, "store");
  EXPECT_EQ(fault.access.value_or(MemoryInstruction{}).kind, AccessKind::write);
  EXPECT_EQ(fault.block, std::nullopt);
}

TEST(CoreDump, IsNothingIfItIsCutShort) {
  const std::string dump = core_dump_of({.symbol = "sum", .readers = 1});
  for (std::size_t bytes = 0; bytes < dump.size(); ++bytes) {
    EXPECT_FALSE(read_core_dump(dump.substr(0, bytes))) << bytes;
  }
}

TEST(CoreDump, NeverPointsOutsideDamagedBytes) {
  expect_property([] {
    const std::string dump = damaged(core_dump_of({.symbol = "sum", .readers = 2}));
    const std::string_view image = read_core_dump(dump).value_or(DumpedFault{}).image;
    RC_ASSERT(dump.find(image) != std::string::npos);
  });
}

TEST(DeviceLines, CountACallersRowWithinItsOwnKernel) {
  using testing::ElementsAre;
  EXPECT_THAT(lines_at(faulting_instruction),
              ElementsAre("load at /src/helper.cuh:7", "/src/kernel.cu:21"));
  EXPECT_THAT(lines_at(kernel_address), ElementsAre("/src/kernel.cu:20"));
  EXPECT_THAT(lines_at(kernel_address + 32), ElementsAre("/src/kernel.cu:22"));
  EXPECT_THAT(lines_at(cufault::test::other_kernel_address + 16), ElementsAre("/src/kernel.cu:2"));
  EXPECT_THAT(lines_at(kernel_address + 48), ElementsAre());
  EXPECT_THAT(lines_at(kernel_address - 16), ElementsAre());
}

TEST(DeviceLines, EndInADamagedTable) {
  expect_property([] {
    const std::string table = damaged(line_table());
    RC_ASSERT(frames_in_line_tables(table, line_strings, faulting_instruction).size() <=
              table.size());
  });
}

/// As "write 16 global R4+16 @7".
std::string decoded_text(std::uint64_t low, std::uint64_t high) {
  const auto decoded = decode_memory_instruction(low, high);
  if (!decoded) {
    return "none";
  }
  return concat(name_of(decoded->kind), ' ', decoded->bytes.value_or(0), ' ',
                name_of(decoded->space), ' ',
                decoded->address_register ? concat('R', *decoded->address_register) : "?",
                decoded->overwrites_address ? "!" : "", std::showpos, decoded->displacement, " @",
                decoded->predicate);
}

// Each comment is what nvdisasm shows.
TEST(MemoryInstruction, OfTuring) {
  // LDG.E.128.SYS R16, [R4+0x400]
  EXPECT_EQ(decoded_text(0x0004000004107381, 0x000ea200001eed00), "read 16 global R4+1024 @7");
  // @!P0 STG.E.U16.SYS [R2], R13
  EXPECT_EQ(decoded_text(0x0000000d02008386, 0x0011e8000010e500), "write 2 global R2+0 @8");
  // STG.E.SYS [UR4], R0
  EXPECT_EQ(decoded_text(0x00000000ff007986, 0x004fe2000c10e904), "write 4 global ?+0 @7");
  // ATOMG.E.EXCH.STRONG.GPU PT, R0, [R10+-0x4], R21
  EXPECT_EQ(decoded_text(0xfffffc150a0073a8, 0x000ea200041f41ff), "atomic 0 global R10-4 @7");
  // RED.E.ADD.STRONG.GPU [R10+0x10], R23
  EXPECT_EQ(decoded_text(0x000010170a00798e, 0x000fe80000114100), "atomic 0 global R10+16 @7");
}

TEST(MemoryInstruction, OfHopper) {
  // LDG.E.64 R6, desc[UR4][R6.64+0x10], which overwrites its address.
  EXPECT_EQ(decoded_text(0x0000100406067981, 0x000f62000c1e1b00), "read 8 global R6!+16 @7");
  // STG.E.128 desc[UR4][R4.64+0x10], R16
  EXPECT_EQ(decoded_text(0x0000101004007986, 0x0109e8000c101d04), "write 16 global R4+16 @7");
  // REDG.E.ADD.F32.FTZ.RN.STRONG.GPU desc[UR4][R8.64+0x8], R21
  EXPECT_EQ(decoded_text(0x00000815080079a6, 0x000fe8000c10f384), "atomic 0 global R8+8 @7");
  // @!P0 LDS R13, [R8]
  EXPECT_EQ(decoded_text(0x00000000080d8984, 0x0007220000000800), "read 4 shared ?+0 @8");
  // STL.128 [R1+0x10], R4
  EXPECT_EQ(decoded_text(0x0000100401007387, 0x008fe80000100c00), "write 16 local ?+16 @7");
  // NOP
  EXPECT_EQ(decoded_text(0x0000000000007918, 0x000fc00000000000), "none");
}

TEST(MemoryInstruction, OfBlackwell) {
  // @!P0 STG.E.U16 desc[UR4][R2.64+-0x6], R13
  EXPECT_EQ(decoded_text(0xfffffa0d02008986, 0x0087e8000c101504), "write 2 global R2-6 @8");
  // ATOMG.E.EXCH.STRONG.GPU PT, R5, desc[UR4][R10.64+-0x4], R23
  EXPECT_EQ(decoded_text(0xfffffc170a0579a8, 0x002ea2000c1ef104), "atomic 0 global R10-4 @7");
}

}  // namespace
}  // namespace cufault::shim::test
