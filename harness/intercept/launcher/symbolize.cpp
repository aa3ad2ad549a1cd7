// Turns modules and offsets into functions, files and lines, with libdw.

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <memory>

#include <cufault/base/function_name.hpp>
#include <cufault/launcher/program.hpp>

namespace cufault {
namespace {

/// For each offset in a module, the calls that contain it: the innermost inlined call first, and
/// the real function last.
using FramesByOffset = std::map<std::uint64_t, std::vector<Frame>>;

bool has_checksum(const std::filesystem::path& file, GElf_Word expected) {
  std::ifstream stream(file);
  std::vector<char> block(std::size_t{1} << 16U);
  uLong checksum = 0;
  while (stream.read(block.data(), std::ssize(block)).gcount() > 0) {
    checksum = crc32(checksum, reinterpret_cast<const Bytef*>(block.data()),
                     static_cast<uInt>(stream.gcount()));
  }
  return stream.is_open() && checksum == expected;
}

/// Looks where a debugger would. libdw's own search would go on to ask debuginfod's servers.
int find_local_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base,
                          const char* file, const char* link, GElf_Word checksum, char** found) {
  const int by_id =
      dwfl_build_id_find_debuginfo(module, data, name, base, file, link, checksum, found);
  if (by_id >= 0 || file == nullptr || link == nullptr) {
    return by_id;
  }
  std::error_code unreadable;
  const auto folder = std::filesystem::canonical(file, unreadable).parent_path();
  for (const auto& place : {folder, folder / ".debug", "/usr/lib/debug" / folder.relative_path()}) {
    if (std::filesystem::is_regular_file(place / link, unreadable) &&
        has_checksum(place / link, checksum)) {
      *found = strdup((place / link).c_str());
      return open(*found, O_RDONLY | O_CLOEXEC);
    }
  }
  return -1;
}

struct FunctionSymbol {
  const char* name;
  std::uint64_t end;
};

/// The function symbols by address. libdw would search all of them again for each offset.
std::map<std::uint64_t, FunctionSymbol> function_symbols(Dwfl_Module* module) {
  std::map<std::uint64_t, FunctionSymbol> symbols;
  for (int index = 1, count = dwfl_module_getsymtab(module); index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* const name =
        dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, nullptr, nullptr);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
        symbol.st_shndx != SHN_UNDEF) {
      symbols.try_emplace(address, FunctionSymbol{name, address + symbol.st_size});
    }
  }
  return symbols;
}

/// Empty if neither the entry nor its declaration has that attribute.
std::string text_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  const char* const text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text != nullptr ? text : "";
}

Dwarf_Word number_attribute(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

/// Calls `visit` with each element of a map by offset that lies in the entry's code.
void for_each_within(Dwarf_Die& entry, auto& by_offset, const auto& visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
    // The linker moves the code that it has discarded to 0 or 1.
    for (auto each = by_offset.lower_bound(begin);
         begin > 1 && each != by_offset.end() && each->first < end; ++each) {
      visit(*each);
    }
  }
}

/// For each offset, the function that holds it and then the calls that are inlined there.
using ScopesByOffset = std::map<std::uint64_t, std::vector<Dwarf_Die>>;

// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
void collect_scopes(Dwarf_Die& parent, ScopesByOffset& scopes, int depth = 0) {
  constexpr int max_depth = 256;
  Dwarf_Die child{};
  for (int status = dwarf_child(&parent, &child); status == 0 && depth < max_depth;
       status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
      for_each_within(child, scopes, [&](auto& each) {
        each.second.resize(tag == DW_TAG_subprogram ? 0 : each.second.size());
        each.second.push_back(child);
      });
    }
    collect_scopes(child, scopes, depth + 1);
  }
}

Frame frame_at(Dwarf_Die& unit, const char* file, int line) {
  if (file == nullptr || line == 0) {
    return {};
  }
  return {.file = std::filesystem::path(text_attribute(unit, DW_AT_comp_dir)) / file, .line = line};
}

/// `symbol` names the real function where the debug information has no mangled name for it.
std::vector<Frame> frames_in(Dwarf_Die& unit, std::uint64_t offset, std::vector<Dwarf_Die> scopes,
                             const std::string& symbol) {
  Dwarf_Line* const row = dwarf_getsrc_die(&unit, offset);
  int line = 0;
  dwarf_lineno(row, &line);
  std::vector<Frame> frames{frame_at(unit, dwarf_linesrc(row, nullptr, nullptr), line)};
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  const auto name_of_scope = [](Dwarf_Die& scope, const std::string& otherwise) {
    const std::string mangled = text_attribute(scope, DW_AT_linkage_name);
    return mangled.empty() ? otherwise : demangle(mangled);
  };
  for (; scopes.size() > 1; scopes.pop_back()) {
    Dwarf_Die& inlined = scopes.back();
    frames.back().function = name_of_scope(inlined, text_attribute(inlined, DW_AT_name));
    const char* const caller_file =
        dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), nullptr, nullptr);
    frames.push_back(
        frame_at(unit, caller_file, static_cast<int>(number_attribute(inlined, DW_AT_call_line))));
  }
  if (scopes.empty()) {
    frames.back().function = symbol;
  } else {
    const bool has_signature = symbol.find('(') != std::string::npos;
    frames.back().function =
        name_of_scope(scopes[0], has_signature ? symbol : text_attribute(scopes[0], DW_AT_name));
  }
  return frames;
}

/// False if the file cannot be read.
bool look_up_offsets(const std::string& module, FramesByOffset& frames) {
  static constexpr Dwfl_Callbacks callbacks{.find_elf = nullptr,
                                            .find_debuginfo = find_local_debug_file,
                                            .section_address = nullptr,
                                            .debuginfo_path = nullptr};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> reader(dwfl_begin(&callbacks), dwfl_end);
  // At the addresses that the file itself has, as the shim's offsets are.
  Dwfl_Module* const file = dwfl_report_elf(reader.get(), "", module.c_str(), -1, 0, true);
  if (file == nullptr || dwfl_report_end(reader.get(), nullptr, nullptr) != 0) {
    return false;
  }
  const auto symbols = function_symbols(file);
  for (auto& [offset, named] : frames) {
    const auto next = symbols.upper_bound(offset);
    // In a stripped library, most code lies between the symbols that are left.
    const bool is_named = next != symbols.begin() && offset < std::prev(next)->second.end;
    named = {{.function = is_named ? demangle(std::prev(next)->second.name) : ""}};
  }
  // Unit by unit, since Clang writes no table from addresses to units.
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(file, unit, &bias)) != nullptr;) {
    ScopesByOffset scopes;
    for_each_within(*unit, frames, [&](const auto& each) { scopes[each.first]; });
    if (!scopes.empty()) {
      collect_scopes(*unit, scopes);
    }
    for (const auto& [offset, enclosing] : scopes) {
      frames[offset] = frames_in(*unit, offset, enclosing, frames[offset].back().function);
    }
  }
  return true;
}

}  // namespace

std::string relative_if_below(const std::filesystem::path& file) {
  const std::filesystem::path normal = file.lexically_normal();
  const std::filesystem::path relative = normal.lexically_relative(std::filesystem::current_path());
  return relative.empty() || *relative.begin() == ".." ? normal : relative;
}

std::vector<std::string> symbolize(ShimLog& log, const StopFlag& stop) {
  std::map<std::string, FramesByOffset> modules;
  for (const LogEntry& entry : log.entries) {
    for (const Frame& frame : entry.site.stack) {
      modules[frame.module].try_emplace(frame.offset);
    }
  }
  std::vector<std::string> notes;
  for (auto& [module, frames] : modules) {
    // Python's frames have no module, and already have their names.
    if (!module.empty() && !stop.raised() && !look_up_offsets(module, frames)) {
      notes.push_back(module + " cannot be read, so its frames have no names");
    }
  }
  for (LogEntry& entry : log.entries) {
    std::vector<Frame> stack;
    for (const Frame& frame : entry.site.stack) {
      const std::vector<Frame>& named = modules[frame.module][frame.offset];
      for (const Frame& each : named.empty() ? std::vector{frame} : named) {
        stack.push_back({frame.module, frame.offset, each.function, each.file, each.line});
      }
    }
    entry.site.stack = user_frames(std::move(stack));
    for (Frame& frame : entry.site.stack) {
      frame.file = relative_if_below(frame.file);
      frame.module = relative_if_below(frame.module);
    }
  }
  return notes;
}

}  // namespace cufault
