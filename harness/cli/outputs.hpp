#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <cufault/record/run_record.hpp>
#include <cufault/system/output_file.hpp>

namespace cufault::cli {

/// The file that a flag names, if it was given. Throws a Refusal if it cannot be written.
std::optional<OutputFile> open_output(const std::optional<std::string>& path);

/// Writes a record, if it was asked for. A failure becomes the conclusion and is not thrown, so
/// that the other outputs are still tried.
void save(const std::optional<OutputFile>& file, const std::function<std::string()>& render,
          Conclusion& conclusion);

/// Writes the cases to `json`, and prints `text` unless that is standard output.
void print_cases(const std::vector<ListedCase>& cases, const std::string& text,
                 const std::optional<OutputFile>& json);

}  // namespace cufault::cli
