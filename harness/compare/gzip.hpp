#pragma once

#include <string>

namespace cufault {

/// The text of a record's file, which may be compressed with gzip. Throws std::runtime_error.
std::string read_decompressed(const std::string& path);

}  // namespace cufault
