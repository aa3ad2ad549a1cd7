#pragma once

// Small GPU core dumps and line tables, laid out as the driver's and ptxas's are.

#include <elf.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cufault::test {

/// The values, with no padding between them.
template <class... Values>
std::string bytes_of(const Values&... values) {
  return (std::string() + ... + std::string(reinterpret_cast<const char*>(&values), sizeof values));
}

struct ElfSection {
  std::string name{};
  std::uint32_t type = SHT_PROGBITS;
  std::string content{};
  std::uint32_t link = 0;
  std::uint32_t info = 0;
  std::uint64_t entry_bytes = 0;
  std::uint64_t address = 0;
};

/// The first of `sections` gets the index 1.
inline std::string elf_of(std::vector<ElfSection> sections) {
  sections.insert(sections.begin(), {.type = SHT_NULL});
  sections.push_back({.name = ".shstrtab", .type = SHT_STRTAB});
  std::string body;
  std::string headers;
  for (const ElfSection& section : sections) {
    std::string& names = sections.back().content;
    const auto name = static_cast<std::uint32_t>(names.size());
    names += section.name + '\0';
    headers += bytes_of(Elf64_Shdr{name, section.type, 0, section.address,
                                   sizeof(Elf64_Ehdr) + body.size(), section.content.size(),
                                   section.link, section.info, 1, section.entry_bytes});
    body += section.content;
  }
  body.resize((body.size() + 7) / 8 * 8);
  Elf64_Ehdr header{};
  std::string_view(ELFMAG "\2\1\1").copy(reinterpret_cast<char*>(header.e_ident), EI_NIDENT);
  header.e_version = EV_CURRENT;
  header.e_shoff = sizeof header + body.size();
  header.e_ehsize = sizeof header;
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = static_cast<std::uint16_t>(sections.size());
  header.e_shstrndx = static_cast<std::uint16_t>(sections.size() - 1);
  return bytes_of(header) + body + headers;
}

inline constexpr std::uint64_t other_kernel_address = 0x7000;
inline constexpr std::uint64_t kernel_address = 0x8000;
inline constexpr std::uint64_t faulting_instruction = kernel_address + 16;
inline constexpr std::string_view line_strings{"_Z4loadv\0", 9};

/// Another kernel's three instructions are at /src/kernel.cu:1 to 3. The kernel's own are at line
/// 20, at /src/helper.cuh:7 in `load`, which line 21 calls, and at line 22.
inline std::string line_table() {
  using namespace std::string_literals;
  const std::string header = "\1\1\xFB\x0E\x0A"s + "\0\1\1\1\1\0\0\0\1"s + "/src\0\0"s +
                             "kernel.cu\0\1\0\0"s + "helper.cuh\0\1\0\0"s + "\0"s + bytes_of(0U);
  const auto start_at = [](std::uint64_t address) { return "\0\x09\2"s + bytes_of(address); };
  const auto lines_on = [](int lines) { return "\3"s + static_cast<char>(lines & 0x7F); };
  const auto called_by = [](char row) { return "\0\3\x90"s + row + '\0'; };
  const std::string row = "\1";
  const std::string next = "\2\x10";
  const std::string next_line_and_row = "\xF0";
  const std::string end = next + "\0\1\1"s;
  const std::string program = start_at(other_kernel_address) + row + next_line_and_row +
                              next_line_and_row + end + start_at(kernel_address) + lines_on(19) +
                              row + next_line_and_row + called_by(2) + "\4\2" + lines_on(-14) +
                              row + next + called_by(0) + "\4\1" + lines_on(15) + row + end;
  const std::string table =
      bytes_of(std::uint16_t{2}, static_cast<std::uint32_t>(header.size())) + header + program;
  return bytes_of(static_cast<std::uint32_t>(table.size())) + table;
}

struct FaultToDump {
  std::string symbol;
  bool is_assert = false;
  std::uint64_t address = 0;
  /// Threads 64 and up of block (3, 0, 0) each read a byte from `address` on. With none it is a
  /// write, whose warp has ended.
  unsigned readers = 0;
  bool has_lines = true;
};

inline std::string core_dump_of(const FaultToDump& fault) {
  constexpr std::uint64_t none = 0;
  const std::string nop = bytes_of(0x7918UL, 0x000FC00000000000UL);
  const std::string load = bytes_of(0x0000000402057981UL, 0x000EA2000C1E1100UL);  // R5, [R2].
  const std::string store = bytes_of(0x0000000502007986UL, 0x000FE2000C101104UL);
  const std::string& access = fault.readers > 0 ? load : store;
  const std::string module =
      elf_of({{.name = ".text.other", .content = nop + nop + nop, .address = other_kernel_address},
              {.name = ".text." + fault.symbol,
               .content = nop + (fault.is_assert ? nop : access) + nop,
               .address = kernel_address},
              {.name = ".debug_line", .content = fault.has_lines ? line_table() : ""},
              {.name = ".debug_str", .content = std::string(line_strings)}});

  const std::uint32_t exception = fault.is_assert ? 12 : 14;
  std::vector<ElfSection> sections{{.type = SHT_LOUSER + 7, .content = module}};
  // Each of these tables belongs to the first entry of the one before.
  const auto add_table = [&](std::uint32_t type, const std::string& entries, std::size_t count) {
    const auto parent = static_cast<std::uint32_t>(sections.size());
    sections.push_back({"", SHT_LOUSER + type, entries, parent, 0, entries.size() / count});
  };
  add_table(11, bytes_of(none, exception, 1U, faulting_instruction), 1);
  if (fault.readers == 0) {
    return elf_of(sections);
  }
  add_table(13, bytes_of(none, 3U, 0U, 0U, 0U), 1);
  add_table(14, bytes_of(faulting_instruction, 0U, ~0U, ~0U, 0U, 1U, 0U), 1);
  std::string threads;
  for (unsigned lane = 0; lane < fault.readers; ++lane) {
    threads += bytes_of(faulting_instruction + 16, none, lane, 64 + lane, 0U, 0U, exception, 0U);
  }
  add_table(15, threads, fault.readers);
  const auto thread_table = static_cast<std::uint32_t>(sections.size());
  for (unsigned lane = 0; lane < fault.readers; ++lane) {
    sections.push_back(
        {"", SHT_LOUSER + 5, bytes_of(none, fault.address + lane), thread_table, lane});
  }
  return elf_of(sections);
}

}  // namespace cufault::test
