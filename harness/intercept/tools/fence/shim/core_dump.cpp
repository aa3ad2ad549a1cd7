#include "core_dump.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace cufault::shim {
namespace {

// The types of section. Each table's section links to the table above it, and its `sh_info` is the
// entry there that it belongs to: threads to a warp, warps to a block.
constexpr std::uint32_t registers_section = SHT_LOUSER + 5;
constexpr std::uint32_t module_section = SHT_LOUSER + 7;
constexpr std::uint32_t sm_table = SHT_LOUSER + 11;
constexpr std::uint32_t thread_table = SHT_LOUSER + 15;
constexpr std::uint32_t predicates_section = SHT_LOUSER + 17;

constexpr std::uint32_t misaligned_exception = 6;
constexpr std::uint32_t assert_exception = 12;
constexpr std::uint64_t instruction_bytes = 16;

// The start of each table's entries. Newer drivers add to them.
struct SmEntry {
  std::uint64_t id;
  std::uint32_t exception;
  std::uint32_t has_error_pc;
  std::uint64_t error_pc;
};

struct BlockEntry {
  std::uint64_t grid;
  Index3 index;
};

struct WarpEntry {
  std::uint64_t error_pc;
  std::array<std::uint32_t, 3> id_and_lanes;
  std::uint32_t has_trapped;
  std::uint32_t has_error_pc;
};

struct ThreadEntry {
  std::uint64_t pc;
  std::uint64_t pc_in_function;
  std::uint32_t lane;
  Index3 index;
  std::uint32_t exception;
};

/// The shim cannot link libelf: it is under the LGPL. Every member throws std::out_of_range.
class ElfFile {
 public:
  explicit ElfFile(std::string_view bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(bytes, 0)) {}

  template <class Value>
  static Value read(std::string_view bytes, std::size_t offset) {
    Value value{};
    if (bytes.substr(offset).size() < sizeof value) {
      throw std::out_of_range("truncated");
    }
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
  }

  /// A full GPU has more sections than the header can count.
  [[nodiscard]] std::size_t size() const {
    return header_.e_shnum != 0 ? header_.e_shnum : section(0).sh_size;
  }

  [[nodiscard]] Elf64_Shdr section(std::size_t index) const {
    return read<Elf64_Shdr>(bytes_.substr(header_.e_shoff), index * sizeof(Elf64_Shdr));
  }

  [[nodiscard]] std::string_view content(const Elf64_Shdr& section) const {
    return bytes_.substr(section.sh_offset, section.sh_size);
  }

  [[nodiscard]] std::string_view name(const Elf64_Shdr& named) const {
    const std::size_t table =
        header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : section(0).sh_link;
    const std::string_view rest = content(section(table)).substr(named.sh_name);
    return rest.substr(0, rest.find('\0'));
  }

  template <class Entry>
  [[nodiscard]] std::vector<Entry> entries(const Elf64_Shdr& table) const {
    std::vector<Entry> found;
    const std::string_view bytes = content(table);
    for (std::size_t offset = 0; table.sh_entsize >= sizeof(Entry) && offset < bytes.size();
         offset += std::min<std::size_t>(table.sh_entsize, bytes.size())) {
      found.push_back(read<Entry>(bytes, offset));
    }
    return found;
  }

  /// The entry of the table above that the section belongs to.
  template <class Entry>
  [[nodiscard]] Entry parent_of(const Elf64_Shdr& child) const {
    return entries<Entry>(section(child.sh_link)).at(child.sh_info);
  }

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
};

void note_exception(DumpedFault& fault, std::uint32_t exception) {
  fault.is_assert = exception == assert_exception;
  fault.is_trap = exception == 0;
  fault.is_misaligned = exception == misaligned_exception;
}

/// Finds the kernel, its module and the instruction. Each function is a section of its own.
void find_instruction(const ElfFile& dump, DumpedFault& fault) {
  constexpr std::string_view prefix = ".text.";
  for (std::size_t index = 0; index < dump.size(); ++index) {
    if (dump.section(index).sh_type != module_section) {
      continue;
    }
    const std::string_view image = dump.content(dump.section(index));
    const ElfFile module(image);
    for (std::size_t part = 0; part < module.size(); ++part) {
      const Elf64_Shdr code = module.section(part);
      const std::uint64_t offset = fault.instruction - code.sh_addr;
      if (code.sh_addr != 0 && offset < code.sh_size && module.name(code).starts_with(prefix)) {
        const auto words =
            ElfFile::read<std::array<std::uint64_t, 2>>(module.content(code), offset);
        fault.kernel = module.name(code).substr(prefix.size());
        fault.image = image;
        fault.access = decode_memory_instruction(words[0], words[1]);
        return;
      }
    }
  }
}

struct ThreadState {
  std::string_view registers;
  std::string_view predicates;
};

void add_threads(const ElfFile& dump, std::size_t table, DumpedFault& fault) {
  const auto threads = dump.entries<ThreadEntry>(dump.section(table));
  std::vector<ThreadState> states(threads.size());
  for (std::size_t index = 0; index < dump.size(); ++index) {
    const Elf64_Shdr section = dump.section(index);
    if (section.sh_link == table && section.sh_type == registers_section) {
      states.at(section.sh_info).registers = dump.content(section);
    } else if (section.sh_link == table && section.sh_type == predicates_section) {
      states.at(section.sh_info).predicates = dump.content(section);
    }
  }
  const bool has_exception = std::ranges::any_of(threads, &ThreadEntry::exception);
  for (std::size_t index = 0; index < threads.size(); ++index) {
    const auto [registers, predicates] = states[index];
    DumpedThread thread{.index = threads[index].index,
                        .has_moved_on = threads[index].pc != fault.instruction + instruction_bytes};
    bool has_run = !has_exception || threads[index].exception != 0;
    if (const auto& access = fault.access) {
      const std::size_t predicate = access->predicate % 8 * sizeof(std::uint32_t);
      if (!thread.has_moved_on && access->predicate % 8 != 7 && predicate < predicates.size()) {
        const bool is_true = ElfFile::read<std::uint32_t>(predicates, predicate) != 0;
        has_run = has_run && is_true == (access->predicate < 8);
      }
      thread.has_moved_on = thread.has_moved_on || access->overwrites_address;
      if (const std::size_t first = access->address_register.value_or(0) * sizeof(std::uint32_t);
          access->address_register && first + sizeof(std::uint64_t) <= registers.size()) {
        thread.address = ElfFile::read<std::uint64_t>(registers, first) +
                         static_cast<std::uint64_t>(access->displacement);
      }
    }
    if (has_run) {
      fault.threads.push_back(thread);
    }
  }
}

std::optional<DumpedFault> fault_of_warp(const ElfFile& dump, std::size_t table) {
  const Elf64_Shdr section = dump.section(table);
  const auto threads = dump.entries<ThreadEntry>(section);
  const auto warp = dump.parent_of<WarpEntry>(section);
  auto thread = std::ranges::find_if(threads, &ThreadEntry::exception);
  thread = thread == threads.end() && warp.has_trapped != 0 ? threads.begin() : thread;
  if (thread == threads.end()) {
    return std::nullopt;
  }
  // After a trap or an assert, the thread is at the next instruction.
  DumpedFault fault{
      .instruction = warp.has_error_pc != 0 ? warp.error_pc : thread->pc - instruction_bytes,
      .block = dump.parent_of<BlockEntry>(dump.section(section.sh_link)).index};
  note_exception(fault, thread->exception);
  find_instruction(dump, fault);
  add_threads(dump, table, fault);
  return fault;
}

std::optional<DumpedFault> find_fault(const ElfFile& dump) {
  std::optional<DumpedFault> of_ended_warp;
  for (std::size_t index = 0; index < dump.size(); ++index) {
    const Elf64_Shdr section = dump.section(index);
    if (section.sh_type == thread_table) {
      if (auto fault = fault_of_warp(dump, index)) {
        return fault;
      }
    } else if (section.sh_type == sm_table) {
      for (const SmEntry& sm : dump.entries<SmEntry>(section)) {
        if (sm.exception != 0 && sm.has_error_pc != 0 && !of_ended_warp) {
          note_exception(of_ended_warp.emplace(DumpedFault{.instruction = sm.error_pc}),
                         sm.exception);
        }
      }
    }
  }
  if (of_ended_warp) {
    find_instruction(dump, *of_ended_warp);
  }
  return of_ended_warp;
}

}  // namespace

std::optional<DumpedFault> read_core_dump(std::string_view dump) {
  try {
    return find_fault(ElfFile(dump));
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

}  // namespace cufault::shim
