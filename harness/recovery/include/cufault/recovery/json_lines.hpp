#pragma once

#include <filesystem>

#include <cufault/recovery/reporter.hpp>

// Callbacks that write each event as a line of JSON. A reader that stalls holds up one event for a
// second; that one and those that then find no room are dropped, and count as failed deliveries.

namespace cufault::recovery {

/// Appends to a file, which is opened anew for each event, so it may be rotated at any time.
/// Throws std::system_error if it cannot be opened now.
Reporter::Callback json_lines(const std::filesystem::path& file);

/// Writes to a descriptor that stays the caller's, such as STDERR_FILENO.
Reporter::Callback json_lines(int fd);

}  // namespace cufault::recovery
