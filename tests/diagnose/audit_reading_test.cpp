#include <gmock/gmock.h>

#include <cufault/diagnose/audit_code.hpp>

namespace cufault::audit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<Contents> read_listing(std::string_view text, std::size_t piece) {
  ListingReader reader;
  for (std::size_t offset = 0; offset < text.size(); offset += piece) {
    reader.feed(text.substr(offset, piece));
  }
  return std::move(reader).finish();
}

/// The entry of a cubin whose payload is eight bytes.
std::string cubin_entry(char capability) {
  std::string entry(72, '\0');
  entry[0] = 2;
  entry[4] = 64;
  entry[8] = 8;
  entry[28] = capability;
  return entry;
}

std::string fatbin_of(const std::string& entry) { return pack_images({Image{.entry = entry}}); }

TEST(AuditListing, ReadsEachReleasesSymbolsAndPtxInPiecesOfAnySize) {
  const std::string_view listing = R"(
Fatbin elf code:
OBJECT        LOCAL   DEFAULT    -          table
FUNC          GLOBAL  DEFAULT    -       U  vprintf
Fatbin elf code:
FUNC          GLOBAL  DEFAULT    ENTRY      _Z5storePi
STT_FUNC         STB_WEAK   STO_ENTRY      older
STT_FUNC         STB_GLOBAL STV_DEFAULT    helper
Fatbin ptx code:
.extern .func vprintf();
// .entry remark(
Fatbin ptx code:
.visible .entry scale()";
  for (const std::size_t piece : {1U, 7U, 4096U}) {
    EXPECT_THAT(
        read_listing(listing, piece),
        ElementsAre(Contents{}, Contents{.has_functions = true, .kernels = {"_Z5storePi", "older"}},
                    Contents{}, Contents{.has_functions = true, .kernels = {"scale"}}));
  }
}

TEST(AuditListing, ReadsBothFormsOfACubinsHeader) {
  EXPECT_THAT(
      read_listing("64-bit ELF: type=ET_EXEC, ABI=8, sm=90a, toolkit=13.0, flags=0x6005a04", 99),
      ElementsAre(
          Contents{.target = {{ImageKind::cubin, 90, ArchSuffix::specific}}, .toolkit_major = 13}));
  EXPECT_THAT(read_listing("64bit elf: type=2, abi=7, sm=50, toolkit=124, flags = 0x320532", 99),
              ElementsAre(Contents{.target = {{ImageKind::cubin, 50}}, .toolkit_major = 12}));
}

TEST(AuditCode, KeepsFatbinsApartAcrossPadding) {
  const std::string file =
      fatbin_of(cubin_entry(80)) + std::string(24, '\0') + fatbin_of(cubin_entry(90));
  const DeviceCode code = find_device_code(file);
  ASSERT_EQ(code.fatbins.size(), 2U);
  EXPECT_EQ(architecture_name(code.fatbins[1].images.at(0).target), "sm_90");
}

TEST(AuditCode, RefusesEveryTruncationOfAFatbin) {
  const std::string file = fatbin_of(cubin_entry(80));
  for (std::size_t size = 4; size < file.size(); ++size) {
    EXPECT_THAT([&] { find_device_code(file.substr(0, size)); },
                ThrowsMessage<Unreadable>(HasSubstr("truncated")));
  }
}

TEST(AuditCode, FindsPtxAfterComments) {
  const DeviceCode code =
      find_device_code("// .version 1.0\n/* a\n*/ .version 8.7\n.target debug, sm_120a\n");
  ASSERT_EQ(code.kind, FileKind::ptx);
  const Image& image = code.fatbins.at(0).images.at(0);
  EXPECT_EQ(architecture_name(image.target), "compute_120a");
  EXPECT_EQ(image.ptx_version, 8070);
  EXPECT_NE(find_device_code("See .version 8.7\n.target sm_90\n").skip_reason, "");
  EXPECT_THROW(find_device_code(".version 8.7\n.entry a() {}"), Unreadable);
}

}  // namespace
}  // namespace cufault::audit
