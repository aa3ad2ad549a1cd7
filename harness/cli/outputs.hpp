#pragma once

#include <optional>
#include <string>
#include <vector>

#include <cufault/record/run_record.hpp>
#include <cufault/system/output_file.hpp>

namespace cufault::cli {

/// The file that a flag names, if it was given. Throws a Refusal if it cannot be written.
std::optional<OutputFile> open_output(const std::optional<std::string>& path);

/// Writes the cases to `json`, and prints `text` unless that is standard output.
void print_cases(const std::vector<ListedCase>& cases, const std::string& text,
                 const std::optional<OutputFile>& json);

}  // namespace cufault::cli
