// Reads ptxas's line tables, which are DWARF 2 with an extension for inlined calls. libdw knows the
// extension, but counts a caller's row from the start of the table, where ptxas counts from the
// start of the kernel. It would give a line of another kernel.

#include "device_lines.hpp"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>

#include <cstring>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include <cufault/base/function_name.hpp>
#include <cufault/launcher/program.hpp>
#include <cufault/system/descriptor.hpp>

namespace cufault {
namespace {

/// Every member throws std::out_of_range at the end.
class DwarfReader {
 public:
  explicit DwarfReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  DwarfReader take(std::uint64_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = rest_.substr(count);
    return DwarfReader(taken);
  }

  template <class Number>
  Number fixed() {
    Number value = 0;
    const std::string_view bytes = take(sizeof value).rest_;
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  /// A LEB128. A negative one wraps around.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 7; shift < 77; shift += 7) {
      const std::uint64_t byte = fixed<std::uint8_t>();
      value |= (byte & 0x7FU) << (shift - 7);
      if (byte < 0x80) {
        return is_signed && byte >= 0x40 && shift < 64 ? value | (~std::uint64_t{0} << shift)
                                                       : value;
      }
    }
    throw std::out_of_range("too long");
  }

  std::string text() {
    const std::string_view found = take(rest_.find('\0')).rest_;
    take(1);
    return std::string(found);
  }

 private:
  std::string_view rest_;
};

struct LineHeader {
  explicit LineHeader(DwarfReader header) : address_unit(header.fixed<std::uint8_t>()) {
    header.take(1);
    line_base = header.fixed<std::int8_t>();  // NOLINT(bugprone-signed-char-misuse): a number.
    line_range = std::max(header.fixed<std::uint8_t>(), std::uint8_t{1});
    for (const unsigned count = header.fixed<std::uint8_t>(); operand_counts.size() < count;) {
      operand_counts.push_back(header.fixed<std::uint8_t>());
    }
    std::vector<std::filesystem::path> folders{""};
    for (std::string folder; !(folder = header.text()).empty();) {
      folders.emplace_back(folder);
    }
    for (std::string name; !(name = header.text()).empty();) {
      files.push_back(folders.at(header.number()) / name);
      header.number();  // Its time and size.
      header.number();
    }
    first_string = header.at_end() ? 0 : header.fixed<std::uint32_t>();
  }

  std::uint64_t address_unit;
  int line_base = 0;
  unsigned line_range = 1;
  std::vector<unsigned> operand_counts{0};  ///< Of each standard opcode.
  std::vector<std::filesystem::path> files{""};
  std::uint64_t first_string = 0;
};

struct LineRow {
  std::uint64_t address = 0;
  std::uint64_t file = 1;
  std::uint64_t line = 1;
  std::uint64_t caller = 0;    ///< The row of the call, counting from 1. 0 if it is not inlined.
  std::uint64_t function = 0;  ///< Where the inlined function's name is in the strings.
};

/// Returns whether the opcode ends the sequence.
bool run_extended_opcode(DwarfReader operation, LineRow& row) {
  constexpr unsigned inlined_call = 0x90;
  constexpr unsigned set_function_name = 0x91;
  const unsigned opcode = operation.fixed<std::uint8_t>();
  if (opcode == DW_LNE_set_address) {
    row.address = operation.fixed<std::uint64_t>();
  }
  if (opcode == inlined_call) {
    row.caller = operation.number();
  }
  if (opcode == inlined_call || opcode == set_function_name) {
    row.function = operation.number();
  }
  return opcode == DW_LNE_end_sequence;
}

/// The rows of one function. The last is just past its end.
std::vector<LineRow> read_sequence(DwarfReader& program, const LineHeader& header) {
  const auto first_special = static_cast<unsigned>(header.operand_counts.size());
  const auto advance_of = [&](unsigned opcode) {
    return (opcode - first_special) / header.line_range * header.address_unit;
  };
  std::vector<LineRow> rows;
  for (LineRow row;;) {
    const unsigned opcode = program.fixed<std::uint8_t>();
    if (opcode >= first_special) {
      row.address += advance_of(opcode);
      row.line += static_cast<std::uint64_t>(header.line_base) +
                  ((opcode - first_special) % header.line_range);
      rows.push_back(row);
      continue;
    }
    switch (opcode) {
      case 0:
        if (run_extended_opcode(program.take(program.number()), row)) {
          rows.push_back(row);
          return rows;
        }
        break;
      case DW_LNS_copy: rows.push_back(row); break;
      case DW_LNS_advance_pc: row.address += program.number() * header.address_unit; break;
      case DW_LNS_advance_line: row.line += program.number(true); break;
      case DW_LNS_set_file: row.file = program.number(); break;
      case DW_LNS_const_add_pc: row.address += advance_of(255); break;
      case DW_LNS_fixed_advance_pc: row.address += program.fixed<std::uint16_t>(); break;
      default:
        for (unsigned skipped = 0; skipped < header.operand_counts[opcode]; ++skipped) {
          program.number();
        }
    }
  }
}

std::vector<Frame> frames_in_sequence(const std::vector<LineRow>& rows, const LineHeader& header,
                                      std::string_view strings, std::uint64_t instruction) {
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < rows.size() && instruction < rows.back().address; ++index) {
    number = rows[index].address <= instruction ? index + 1 : number;
  }
  std::vector<Frame> frames;
  while (number != 0) {
    const LineRow& row = rows.at(number - 1);
    const bool is_inlined = row.caller != 0 && row.caller < number;
    if (row.line != 0) {
      frames.push_back(
          {.function =
               is_inlined
                   ? demangle(
                         DwarfReader(strings.substr(header.first_string + row.function)).text())
                   : "",
           .file = relative_if_below(header.files.at(row.file)),
           .line = static_cast<int>(row.line)});
    }
    number = is_inlined ? row.caller : 0;
  }
  return frames;
}

std::string_view section_named(Elf* file, std::string_view wanted) {
  std::size_t names = 0;
  elf_getshdrstrndx(file, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* const name = elf_strptr(file, names, header.sh_name);
    const Elf_Data* const data =
        name != nullptr && name == wanted ? elf_rawdata(section, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr) {
      return {static_cast<const char*>(data->d_buf), data->d_size};
    }
  }
  return {};
}

}  // namespace

std::vector<Frame> device_frames(const std::string& cubin, std::uint64_t instruction) {
  elf_version(EV_CURRENT);
  const Descriptor descriptor(open(cubin.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, int (*)(Elf*)> file(elf_begin(descriptor.get(), ELF_C_READ, nullptr),
                                                 elf_end);
  return frames_in_line_tables(section_named(file.get(), ".debug_line"),
                               section_named(file.get(), ".debug_str"), instruction);
}

std::vector<Frame> frames_in_line_tables(std::string_view tables, std::string_view strings,
                                         std::uint64_t instruction) try {
  for (DwarfReader all(tables); !all.at_end();) {
    DwarfReader table = all.take(all.fixed<std::uint32_t>());
    if (table.fixed<std::uint16_t>() > 3) {  // Later versions have another header.
      continue;
    }
    const LineHeader header(table.take(table.fixed<std::uint32_t>()));
    while (!table.at_end()) {
      if (auto frames =
              frames_in_sequence(read_sequence(table, header), header, strings, instruction);
          !frames.empty()) {
        return frames;
      }
    }
  }
  return {};
} catch (const std::out_of_range&) {
  return {};
}

}  // namespace cufault
