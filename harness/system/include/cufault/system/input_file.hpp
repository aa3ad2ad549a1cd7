#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace cufault {

/// The text of a file or a pipe, as UTF-8 without a byte order mark. UTF-16 is known by its mark.
/// Throws std::runtime_error with the cause, which does not name the file.
std::string read_text(const std::filesystem::path& path, std::size_t most_mebibytes);

}  // namespace cufault
