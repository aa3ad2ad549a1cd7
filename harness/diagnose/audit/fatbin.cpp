#include "fatbin.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include <cufault/diagnose/compatibility.hpp>

#include "bytes.hpp"

namespace cufault::audit {
namespace {

// cuobjdump reads the whole file to list its images, and does not say where one fatbin ends. So the
// fatbin headers are parsed here, and the tests compare the result with cuobjdump's listing.
struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_size;
  std::uint64_t entries_size;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_size;
  std::uint64_t payload_size;
  std::uint32_t packed_size;
  std::uint32_t options_offset;
  std::uint16_t code_minor;
  std::uint16_t code_major;
  std::uint32_t capability;
  std::uint32_t source_offset;
  std::uint32_t source_size;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_size;  ///< 0 unless it is compressed.
};

static_assert(sizeof(FatbinHeader) == 16 && sizeof(EntryHeader) == 64);

constexpr std::uint16_t ptx_kind = 1;
constexpr std::uint16_t cubin_kind = 2;
constexpr std::uint16_t lto_ir_kind = 8;
constexpr std::uint64_t zstd_flag = 0x8000;
constexpr std::uint64_t specific_flag = 0x100000;
constexpr std::uint64_t family_flag = 0x200000;
constexpr std::uint32_t max_image_capability = 999;

ArchSuffix suffix_of(const EntryHeader& header) {
  if ((header.flags & specific_flag) != 0) {
    return ArchSuffix::specific;
  }
  return (header.flags & family_flag) != 0 ? ArchSuffix::family : ArchSuffix::none;
}

Image to_image(const EntryHeader& header, std::string_view entry) {
  if (header.capability > max_image_capability) {
    throw Unreadable("an image is for no possible GPU");
  }
  const bool is_ptx = header.kind == ptx_kind;
  // That of the PTX ISA, or of the cubin's ELF format.
  const int version = version_number(header.code_major, header.code_minor);
  return {.target = {.kind = is_ptx ? ImageKind::ptx : ImageKind::cubin,
                     .capability = static_cast<int>(header.capability),
                     .suffix = suffix_of(header)},
          .ptx_version = is_ptx ? version : 0,
          .unpacked_size = std::max(header.payload_size, header.unpacked_size),
          .entry = entry,
          .payload = entry.substr(header.header_size),
          .is_zstd = (header.flags & zstd_flag) != 0,
          .predates_cuda_13 = version < (is_ptx ? version_number(9) : version_number(1, 8))};
}

Fatbin read_entries(std::string_view entries) {
  Fatbin fatbin;
  while (!entries.empty()) {
    const auto header = read_at<EntryHeader>(entries, 0, "an image's header");
    if (header.header_size < sizeof header) {
      throw Unreadable("an image's header is too small");
    }
    const auto payload = slice(entries, header.header_size, header.payload_size, "an image");
    const std::string_view entry = entries.substr(0, header.header_size + payload.size());
    entries.remove_prefix(entry.size());
    fatbin.has_lto_ir = fatbin.has_lto_ir || header.kind == lto_ir_kind;
    if (header.kind == ptx_kind || header.kind == cubin_kind) {
      fatbin.images.push_back(to_image(header, entry));
      if (header.source_size > 0) {
        const auto name = slice(entry, header.source_offset, header.source_size, "a source's name");
        fatbin.source = name.substr(0, std::min(name.find('\0'), max_name_length));
      }
    }
  }
  return fatbin;
}

}  // namespace

bool has_only_ir(const DeviceCode& code) {
  const auto is_ir = [](const Fatbin& fatbin) { return fatbin.images.empty(); };
  return code.fatbins.size() + code.link_inputs.size() > 0 &&
         std::ranges::all_of(code.fatbins, is_ir) && std::ranges::all_of(code.link_inputs, is_ir);
}

std::map<std::uint64_t, Fatbin> read_fatbins(std::string_view bytes) {
  std::map<std::uint64_t, Fatbin> fatbins;
  // The linker pads between fatbins with zeros.
  for (std::size_t offset = bytes.find_first_not_of('\0'); offset != std::string_view::npos;) {
    const auto header = read_at<FatbinHeader>(bytes, offset, "a fatbin's header");
    if (!bytes.substr(offset).starts_with(fatbin_magic) || header.version != 1 ||
        header.header_size < sizeof header) {
      throw Unreadable("a fatbin is damaged, or of a format that cufault does not know");
    }
    const std::size_t start = offset + header.header_size;
    const std::string_view entries = slice(bytes, start, header.entries_size, "a fatbin");
    if (Fatbin fatbin = read_entries(entries); !fatbin.images.empty() || fatbin.has_lto_ir) {
      fatbins.emplace(offset, std::move(fatbin));
    }
    offset = bytes.find_first_not_of('\0', start + entries.size());
  }
  return fatbins;
}

std::string pack_images(const std::vector<Image>& images) {
  std::string file(sizeof(FatbinHeader), '\0');
  for (const Image& image : images) {
    file += image.entry;
  }
  const FatbinHeader header{.magic = read_at<std::uint32_t>(fatbin_magic, 0, "the magic"),
                            .version = 1,
                            .header_size = sizeof header,
                            .entries_size = file.size() - sizeof header};
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

bool embeds_fatbin(std::string_view bytes) {
  // The magic alone would match by chance in a large file, so the version and size are included.
  return bytes.find(std::string(fatbin_magic).append("\1\0\x10\0", 4)) != std::string_view::npos;
}

}  // namespace cufault::audit
