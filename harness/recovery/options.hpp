#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include <cufault/recovery/failure.hpp>

namespace cufault::recovery {

/// Throws std::invalid_argument, which names the option and its range.
void require_between(std::string_view option, double value, double min, double max);

/// Allows from `min` to a day, which overflows no clock.
void require_duration(std::string_view option, Seconds value, Seconds min = Seconds(0.001));

/// Creates the folder if needed, and returns its absolute path. Throws std::system_error.
std::filesystem::path writable_folder(const std::filesystem::path& folder);

std::size_t count_entries(const std::filesystem::path& folder, std::string_view prefix);

}  // namespace cufault::recovery
