#include <ar.h>
#include <elf.h>
#include <gelf.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>
#include <cufault/diagnose/audit_code.hpp>
#include <cufault/diagnose/compatibility.hpp>

namespace cufault::audit {
namespace {

/// Throws Unreadable, with `what` as the name of the part, if the range is past the end.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                       const char* what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Unreadable(std::string(what) + " is truncated");
  }
  return bytes.substr(offset, size);
}

template <class Record>
Record read_at(std::string_view bytes, std::uint64_t offset, const char* what) {
  Record record{};
  const std::string_view stored = slice(bytes, offset, sizeof record, what);
  std::memcpy(&record, stored.data(), stored.size());
  return record;
}

constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
constexpr const char* only_ir_reason =
    "its device code is only IR for link-time optimisation: audit what it is linked into";

bool has_only_ir(const DeviceCode& code) {
  const auto is_ir = [](const Fatbin& fatbin) { return fatbin.images.empty(); };
  return code.fatbins.size() + code.link_inputs.size() > 0 &&
         std::ranges::all_of(code.fatbins, is_ir) && std::ranges::all_of(code.link_inputs, is_ir);
}

/// A longer name of a section, a library or a source file is truncated.
constexpr std::size_t max_name_length = 4096;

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
  return {.target = {.kind = is_ptx ? ImageKind::ptx : ImageKind::cubin,
                     .capability = static_cast<int>(header.capability),
                     .suffix = suffix_of(header)},
          .ptx_version = is_ptx ? version_number(header.code_major, header.code_minor) : 0,
          .unpacked_size = std::max(header.payload_size, header.unpacked_size),
          .entry = entry};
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

/// The consecutive fatbins in `bytes`, by offset, except those with no image and no LTO IR.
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

using ElfHandle = std::unique_ptr<Elf, int (*)(Elf*)>;

constexpr const char* damaged_member = "a member's header is damaged";

/// What a program registers with the runtime for each fatbin: see fatbinary_section.h.
struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  std::uint64_t fatbin_address;
  std::uint64_t link_inputs_address;
};

struct Section {
  Elf_Scn* handle;
  GElf_Shdr header{};
  std::string_view name{};
  std::string_view bytes{};
};

/// Null if libelf refuses the bytes. It does not write to them.
ElfHandle open_elf(std::string_view bytes) {
  [[maybe_unused]] static const unsigned initialised = elf_version(EV_CURRENT);
  return {elf_memory(const_cast<char*>(bytes.data()), bytes.size()), elf_end};
}

std::string_view string_at(Elf* elf, std::size_t table, std::size_t offset) {
  const char* const text = elf_strptr(elf, table, offset);
  if (text == nullptr) {
    throw Unreadable("a string table is damaged");
  }
  return {text, strnlen(text, max_name_length)};
}

/// libelf reads what it can of a truncated file and reports no error, so sizes are checked here.
std::vector<Section> read_sections(Elf* elf, std::string_view file) {
  std::size_t names = 0;
  if (elf_nextscn(elf, nullptr) == nullptr || elf_getshdrstrndx(elf, &names) != 0) {
    throw Unreadable("the file is truncated, or its section table is damaged");
  }
  std::vector<Section> sections;
  std::uint64_t total_size = 0;
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(elf, handle)) != nullptr;) {
    Section section{handle};
    const GElf_Shdr* const header = gelf_getshdr(handle, &section.header);
    if (header != nullptr && header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL) {
      section.bytes = slice(file, header->sh_offset, header->sh_size, "the file");
    }
    total_size += section.bytes.size();
    if (header == nullptr || total_size > file.size()) {  // Sections must not overlap.
      throw Unreadable("its section table is damaged");
    }
    section.name = string_at(elf, names, header->sh_name);
    sections.push_back(section);
  }
  return sections;
}

/// 12 if the dynamic section needs libcudart.so.12, and 0 if it needs no CUDA runtime.
int shared_runtime_of(Elf* elf, const Section& dynamic) {
  Elf_Data* const data = elf_getdata(dynamic.handle, nullptr);
  GElf_Dyn entry{};
  for (int index = 0; gelf_getdyn(data, index, &entry) != nullptr; ++index) {
    auto name =
        entry.d_tag == DT_NEEDED ? string_at(elf, dynamic.header.sh_link, entry.d_un.d_val) : "";
    if (take_until(name, "libcudart.so.") == "") {
      return parse_number<std::uint8_t>(name.substr(0, name.find('.'))).value_or(0);
    }
  }
  return 0;
}

/// The addresses of the fatbins that the device linker made.
std::set<std::uint64_t> linked_addresses(const std::vector<Section>& sections) {
  constexpr std::uint32_t linked_version = 2;
  std::map<std::uint64_t, std::uint64_t> pointers;  // Keyed by the address of the pointer.
  for (const Section& section : sections) {
    const std::string_view wrappers = section.name == ".nvFatBinSegment" ? section.bytes : "";
    for (std::size_t at = 0; at + sizeof(Wrapper) <= wrappers.size(); at += sizeof(Wrapper)) {
      if (const auto wrapper = read_at<Wrapper>(wrappers, at, "a wrapper");
          wrapper.version == linked_version) {
        pointers[section.header.sh_addr + at + offsetof(Wrapper, fatbin_address)] =
            wrapper.fatbin_address;
      }
    }
  }
  // Some linkers leave a pointer zero, for the loader to fill in.
  const auto relocations = std::ranges::find(sections, ".rela.dyn", &Section::name);
  if (!pointers.empty() && relocations != sections.end()) {
    Elf_Data* const data = elf_getdata(relocations->handle, nullptr);
    GElf_Rela relocation{};
    for (int index = 0; gelf_getrela(data, index, &relocation) != nullptr; ++index) {
      if (pointers.contains(relocation.r_offset)) {
        pointers[relocation.r_offset] = static_cast<std::uint64_t>(relocation.r_addend);
      }
    }
  }
  std::set<std::uint64_t> addresses;
  for (const auto& [location, address] : pointers) {
    addresses.insert(address);
  }
  return addresses;
}

/// Where the member whose header is at `offset` ends, by the size that the header declares.
std::size_t end_of_member(std::string_view archive, std::size_t offset) {
  const auto header = read_at<ar_hdr>(archive, offset, "the archive");
  const std::string_view digits(header.ar_size, sizeof header.ar_size);
  const auto size = parse_number<std::uint64_t>(digits.substr(0, digits.find(' ')));
  if (!size) {
    throw Unreadable(damaged_member);
  }
  const std::size_t start = offset + sizeof header;
  return start + slice(archive, start, *size, "the archive").size() + (*size % 2);
}

void move_fatbins(std::vector<Fatbin>& from, const char* member, std::vector<Fatbin>& into) {
  for (Fatbin& fatbin : from) {
    fatbin.source = fatbin.source.empty() ? member : fatbin.source;
    into.push_back(std::move(fatbin));
  }
}

/// All relocatable code goes into `link_inputs`, whether or not anything links it.
DeviceCode read_elf(std::string_view bytes) {
  const auto unsupported = [&](const char* reason) {
    return DeviceCode{.skip_reason = reason, .unchecked = embeds_fatbin(bytes) ? reason : ""};
  };
  const std::string_view identity = slice(bytes, 0, EI_NIDENT, "the file");
  if (identity[EI_CLASS] != ELFCLASS64 || identity[EI_DATA] != ELFDATA2LSB) {
    return unsupported("it is not for a 64-bit little-endian machine");
  }
  const ElfHandle elf = open_elf(bytes);
  GElf_Ehdr header{};
  if (gelf_getehdr(elf.get(), &header) == nullptr) {
    throw Unreadable("the file is truncated, or its ELF header is damaged");
  }
  if (header.e_machine == EM_CUDA) {
    return {.kind = FileKind::cubin};
  }
  if (header.e_shoff == 0) {
    return unsupported("it has no section table, which is needed to find device code");
  }

  const std::vector<Section> sections = read_sections(elf.get(), bytes);
  const std::set<std::uint64_t> linked = linked_addresses(sections);
  DeviceCode code;
  for (const Section& section : sections) {
    const bool is_loaded = section.name == ".nv_fatbin";
    if (is_loaded || section.name == "__nv_relfatbin") {
      for (auto& [offset, fatbin] : read_fatbins(section.bytes)) {
        fatbin.linked = is_loaded && linked.contains(section.header.sh_addr + offset);
        (is_loaded ? code.fatbins : code.link_inputs).push_back(std::move(fatbin));
      }
    } else if (section.header.sh_type == SHT_DYNAMIC) {
      code.shared_runtime = shared_runtime_of(elf.get(), section);
    }
  }
  return code;
}

DeviceCode read_archive(std::string_view bytes) {
  const ElfHandle archive = open_elf(bytes);
  DeviceCode code;
  std::size_t end = SARMAG;
  while (end < bytes.size()) {
    end = end_of_member(bytes, end);
    const ElfHandle member(elf_begin(-1, ELF_C_READ_MMAP, archive.get()), elf_end);
    const Elf_Arhdr* const header = elf_getarhdr(member.get());
    std::size_t size = 0;
    const char* const start = elf_rawfile(member.get(), &size);
    if (header == nullptr || start == nullptr) {
      throw Unreadable(damaged_member);
    }
    try {
      const std::string_view contents(start, size);
      DeviceCode own = contents.starts_with(ELFMAG) ? read_elf(contents) : DeviceCode{};
      if (own.unchecked.empty() && has_only_ir(own)) {
        own.unchecked = only_ir_reason;
      }
      if (code.unchecked.empty() && !own.unchecked.empty()) {
        code.unchecked = concat("in ", header->ar_name, ", ", own.unchecked);
      }
      move_fatbins(own.fatbins, header->ar_name, code.fatbins);
      move_fatbins(own.link_inputs, header->ar_name, code.link_inputs);
    } catch (const Unreadable& error) {
      throw Unreadable(concat("in ", header->ar_name, ", ", error.what()));
    }
    if (elf_next(member.get()) == ELF_C_NULL && end < bytes.size()) {
      end_of_member(bytes, end);  // Throws the better message if the archive is truncated.
      throw Unreadable(damaged_member);
    }
  }
  return code;
}

/// Nothing unless the text starts as PTX does.
std::optional<Image> read_ptx(std::string_view text) {
  constexpr std::size_t max_preamble = std::size_t{64} << 10U;
  static const std::string gap = R"((?:\s|//[^\n]*\n|/\*(?:[^*]|\*+[^*/])*\*+/))";
  static const RE2 version_directive(gap + R"(*\.version\s+(\d{1,2}\.\d{1,2}))" + gap, RE2::Latin1);
  static const RE2 target_directive(
      gap + R"(*\.target\s+(?:\w+\s*,\s*)*(?:sm|compute)_(\d{2,3})([af]?)\b)", RE2::Latin1);

  const std::string_view preamble = text.substr(0, max_preamble);
  re2::StringPiece rest(preamble.data(), preamble.size());
  std::string version;
  if (!RE2::Consume(&rest, version_directive, &version)) {
    return std::nullopt;
  }
  int capability = 0;
  std::string suffix;
  if (!RE2::Consume(&rest, target_directive, &capability, &suffix)) {
    throw Unreadable("the PTX has no .target after its .version");
  }
  return Image{.target = {ImageKind::ptx, capability,
                          from_name<ArchSuffix>(suffix).value_or(ArchSuffix::none)},
               .ptx_version = leading_version(version),
               .unpacked_size = text.size(),
               .entry = text};
}

DeviceCode read_by_kind(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) {
    return read_elf(bytes);
  }
  if (bytes.starts_with(ARMAG)) {
    return read_archive(bytes);
  }
  if (bytes.starts_with(fatbin_magic)) {
    DeviceCode code{.kind = FileKind::fatbin};
    for (auto& [offset, fatbin] : read_fatbins(bytes)) {
      code.fatbins.push_back(std::move(fatbin));
    }
    return code;
  }
  if (const std::optional<Image> image = read_ptx(bytes)) {
    return {.kind = FileKind::ptx, .fatbins = {Fatbin{.images = {*image}}}};
  }
  if (bytes.starts_with("!<thin>\n")) {
    return {.unchecked = "it is a thin archive: name its objects instead"};
  }
  return {.skip_reason = "it is not an ELF file, a static archive, a fatbin or PTX"};
}

}  // namespace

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

DeviceCode find_device_code(std::string_view bytes) {
  DeviceCode code = read_by_kind(bytes);
  if (has_only_ir(code)) {
    code.unchecked = only_ir_reason;
  }
  for (auto* const fatbins : {&code.fatbins, &code.link_inputs}) {
    std::erase_if(*fatbins, [](const Fatbin& fatbin) { return fatbin.images.empty(); });
  }
  // Without a device link, each relocatable fatbin needs its own image for the GPU.
  if (std::ranges::none_of(code.fatbins, &Fatbin::linked)) {
    std::ranges::move(code.link_inputs, std::back_inserter(code.fatbins));
    code.link_inputs.clear();
  }
  if (code.kind != FileKind::cubin && code.fatbins.empty() && code.skip_reason.empty()) {
    code.skip_reason = "it has no device code";
  }
  return code;
}

}  // namespace cufault::audit
