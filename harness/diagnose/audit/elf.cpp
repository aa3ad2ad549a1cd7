#include <elf.h>

#include <set>

#include <cufault/base/number.hpp>

#include "bytes.hpp"
#include "formats.hpp"

namespace cufault::audit {
namespace {

/// What a program registers with the runtime for each fatbin: see fatbinary_section.h.
struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  std::uint64_t fatbin_address;
  std::uint64_t link_inputs_address;
};

constexpr std::uint32_t linked_wrapper_version = 2;

template <class Record, class Visit>
void for_each_record(std::string_view table, Visit visit) {
  for (std::size_t offset = 0; offset + sizeof(Record) <= table.size(); offset += sizeof(Record)) {
    visit(read_at<Record>(table, offset, "a table"), offset);
  }
}

struct Section {
  Elf64_Shdr header;
  std::string_view name;
  std::string_view bytes;
};

std::vector<Section> read_sections(std::string_view file, const Elf64_Ehdr& elf) {
  // With very many sections, the first holds the numbers that do not fit the file's header.
  const auto first = read_at<Elf64_Shdr>(file, elf.e_shoff, "the file");
  const std::uint64_t count = elf.e_shnum != 0 ? elf.e_shnum : first.sh_size;
  const std::size_t names_index = elf.e_shstrndx != SHN_XINDEX ? elf.e_shstrndx : first.sh_link;

  std::vector<Section> sections;
  std::uint64_t total_size = 0;
  for (std::uint64_t index = 0; index < count; ++index) {
    const auto header = read_at<Elf64_Shdr>(file, elf.e_shoff + (index * sizeof first), "the file");
    const bool is_stored = header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL;
    sections.push_back(
        {header, "", is_stored ? slice(file, header.sh_offset, header.sh_size, "the file") : ""});
    total_size += sections.back().bytes.size();
  }
  if (total_size > file.size() || names_index >= sections.size()) {
    throw Unreadable("its table of sections is damaged");
  }
  for (Section& section : sections) {
    section.name = name_at(sections[names_index].bytes, section.header.sh_name);
  }
  return sections;
}

int shared_runtime_of(const std::vector<Section>& sections) {
  constexpr std::string_view prefix = "libcudart.so.";
  int major = 0;
  for (const Section& section : sections) {
    if (section.header.sh_type != SHT_DYNAMIC || section.header.sh_link >= sections.size()) {
      continue;
    }
    for_each_record<Elf64_Dyn>(section.bytes, [&](const Elf64_Dyn& entry, std::size_t) {
      const auto name = name_at(sections[section.header.sh_link].bytes, entry.d_un.d_val);
      if (entry.d_tag == DT_NEEDED && name.starts_with(prefix)) {
        major = parse_number<std::uint8_t>(name_at(name, prefix.size(), '.')).value_or(0);
      }
    });
  }
  return major;
}

/// The addresses of the fatbins that the device linker made.
std::set<std::uint64_t> linked_addresses(const std::vector<Section>& sections) {
  std::map<std::uint64_t, std::uint64_t> pointers;  // By where each is stored.
  for (const Section& section : sections) {
    if (section.name == ".nvFatBinSegment") {
      for_each_record<Wrapper>(section.bytes, [&](const Wrapper& wrapper, std::size_t offset) {
        if (wrapper.version == linked_wrapper_version) {
          pointers[section.header.sh_addr + offset + offsetof(Wrapper, fatbin_address)] =
              wrapper.fatbin_address;
        }
      });
    }
  }
  // Some linkers leave a pointer zero, for the loader to fill in.
  for (const Section& section : sections) {
    if (!pointers.empty() && section.name == ".rela.dyn") {
      for_each_record<Elf64_Rela>(section.bytes, [&](const Elf64_Rela& relocation, std::size_t) {
        if (const auto pointer = pointers.find(relocation.r_offset); pointer != pointers.end()) {
          pointer->second = static_cast<std::uint64_t>(relocation.r_addend);
        }
      });
    }
  }
  std::set<std::uint64_t> addresses;
  for (const auto& [place, address] : pointers) {
    addresses.insert(address);
  }
  return addresses;
}

}  // namespace

DeviceCode read_elf(std::string_view bytes) {
  const std::string_view identity = slice(bytes, 0, EI_NIDENT, "the file");
  if (identity[EI_CLASS] != ELFCLASS64 || identity[EI_DATA] != ELFDATA2LSB) {
    return {.absence = "it is not for a 64-bit little-endian machine"};
  }
  const auto elf = read_at<Elf64_Ehdr>(bytes, 0, "the file");
  if (elf.e_machine == EM_CUDA) {
    return {.kind = FileKind::cubin};
  }
  if (elf.e_shoff == 0) {
    return {.absence = "it has no table of sections, by which device code is found"};
  }

  const std::vector<Section> sections = read_sections(bytes, elf);
  const std::set<std::uint64_t> linked = linked_addresses(sections);
  DeviceCode code{.shared_runtime = shared_runtime_of(sections)};
  for (const Section& section : sections) {
    const bool is_loaded = section.name == ".nv_fatbin";
    if (is_loaded || section.name == "__nv_relfatbin") {
      for (auto& [offset, fatbin] : read_fatbins(section.bytes)) {
        fatbin.linked = is_loaded && linked.contains(section.header.sh_addr + offset);
        (is_loaded ? code.fatbins : code.link_inputs).push_back(std::move(fatbin));
      }
    }
  }
  return code;
}

}  // namespace cufault::audit
