#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cufault/diagnose/audit_code.hpp>

// One reader for each kind of file. All throw Unreadable.

namespace cufault::audit {

/// Throws Unreadable, with `what` as the name of the part, if the range is past the end.
inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                              const char* what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Unreadable(std::string(what) + " is cut short");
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

inline constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
/// A longer name of a section, a library or a source file is truncated.
inline constexpr std::size_t max_name_length = 4096;

/// The consecutive fatbins in `bytes`, by offset, except those with no image and no LTO IR.
std::map<std::uint64_t, Fatbin> read_fatbins(std::string_view bytes);

/// All relocatable code goes into `link_inputs`, whether or not anything links it.
DeviceCode read_elf(std::string_view bytes);

DeviceCode read_archive(std::string_view bytes);

}  // namespace cufault::audit
