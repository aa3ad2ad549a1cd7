#pragma once

#include <filesystem>

#include <cufault/recovery/reporter.hpp>

// Callbacks that write each event as a line of JSON. A stalled reader blocks one event for a
// second. That event, and later events that do not fit, are dropped and count as failed deliveries.

namespace cufault::recovery {

/// Appends to a file, which is reopened for each event, so it may be rotated at any time. Throws
/// std::system_error if the file cannot be opened now.
Reporter::Callback json_lines(const std::filesystem::path& file);

/// Writes to a descriptor that stays the caller's, such as STDERR_FILENO.
Reporter::Callback json_lines(int fd);

}  // namespace cufault::recovery
