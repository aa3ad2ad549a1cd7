#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cufault {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

/// Throws std::runtime_error if the data is damaged, or decompresses to more than the limit.
std::string gunzip(std::string_view bytes, std::size_t max_mebibytes);

/// Up to `count` bytes from the start of a file, decompressed if it is gzipped. Empty on an error.
std::string first_bytes(const std::string& path, unsigned count);

}  // namespace cufault
