#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// Bounds-checked reads from a file that may be damaged.

namespace cufault::audit {

/// Throws Unreadable, with `what` as the name of the part, if the range is past the end.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                       const char* what);

template <class Record>
Record read_at(std::string_view bytes, std::uint64_t offset, const char* what) {
  Record record{};
  const std::string_view stored = slice(bytes, offset, sizeof record, what);
  std::memcpy(&record, stored.data(), stored.size());
  return record;
}

/// A longer name of a section, a library or a source file is truncated.
inline constexpr std::size_t max_name_length = 4096;

}  // namespace cufault::audit
