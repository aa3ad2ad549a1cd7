#include "elf.hpp"

#include <ar.h>
#include <elf.h>
#include <gelf.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include <cufault/base/number.hpp>
#include <cufault/base/text.hpp>

#include "bytes.hpp"
#include "fatbin.hpp"

namespace cufault::audit {
namespace {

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

}  // namespace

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

std::optional<Contents> describe_old_cubin(std::string_view bytes) {
  constexpr int old_abi = 7;
  constexpr std::uint32_t capability_mask = 0xFF;
  constexpr std::uint32_t specific_flag = 0x800;
  if (!bytes.starts_with(ELFMAG)) {
    return std::nullopt;
  }
  // libelf would refuse it: NVIDIA keeps the toolkit in e_version, as 118 for 11.8.
  const auto header = read_at<Elf64_Ehdr>(bytes, 0, "a cubin");
  if (header.e_ident[EI_ABIVERSION] != old_abi) {
    return std::nullopt;
  }
  slice(bytes, header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize, "a cubin");
  const bool is_specific = (header.e_flags & specific_flag) != 0;
  return Contents{.has_functions = true,
                  .target = {{ImageKind::cubin, static_cast<int>(header.e_flags & capability_mask),
                              is_specific ? ArchSuffix::specific : ArchSuffix::none}},
                  .toolkit_major = static_cast<int>(header.e_version / 10)};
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

}  // namespace cufault::audit
