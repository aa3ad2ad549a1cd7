#pragma once

#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <cufault/machine/suites.hpp>
#include <cufault/model/conclusion.hpp>
#include <cufault/system/output_file.hpp>

namespace cufault::cli {

/// The file that a flag names, if it was given. Throws a CommandError if it cannot be written.
std::optional<OutputFile> open_output(const std::optional<std::string>& path);

inline bool is_standard_output(const std::optional<OutputFile>& file) {
  return file && file->is_standard_output();
}

/// Where text for a person goes: to standard error, if one of the files has taken standard output.
std::ostream& console_beside(const auto&... files) {
  return (is_standard_output(files) || ...) ? std::cerr : std::cout;
}

/// Throws a CommandError if two flags name one file.
void refuse_collision(std::string_view flag, const std::optional<OutputFile>& file,
                      std::string_view other_flag, const std::optional<OutputFile>& other);

/// Throws a CommandError if writing `output` would replace one of the files that the command reads.
void refuse_overwriting(const std::optional<std::string>& output,
                        const std::vector<std::string>& inputs);

/// Writes a record, if it was asked for. A failure becomes the conclusion and is not thrown, so
/// that the other outputs are still tried.
void save(const std::optional<OutputFile>& file, const std::function<std::string()>& render,
          Conclusion& conclusion);

/// Writes the cases to `json`, and prints `text` unless that is standard output.
void print_cases(const std::vector<ListedCase>& cases, const std::string& text,
                 const std::optional<OutputFile>& json);

}  // namespace cufault::cli
