#pragma once

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <cufault/base/text.hpp>
#include <cufault/model/conclusion.hpp>
#include <cufault/record/output_format.hpp>
#include <cufault/system/output_file.hpp>

// Every file that a command writes goes through open_output() and save(), which never replace a
// file of another format.
//
// A run that tested nothing does not replace a record that has results either. In place of
// "run.json" it writes "run.untested.json", which `diff`, `fleet` and `report` look for until a
// later run removes it.

namespace cufault::cli {

/// A flag that names an output. add_output_option() fills it in.
struct OutputOption {
  std::string flag;
  OutputFormat format;
  std::optional<std::string> path;
};

/// An output that open_output() has checked.
struct Output {
  OutputOption option;
  bool is_standard_output = false;
  bool is_file = false;  ///< Each save() replaces it, whereas a pipe or a device is added to.
};

/// Call before the work starts. Throws a CommandError if the file cannot be written, holds
/// something of another format, is one of the command's `inputs`, or is an earlier output too.
Output open_output(const OutputOption& option, const std::vector<std::string>& inputs = {});

/// Writes the output, if its flag was given. A failure becomes the conclusion and is not thrown, so
/// that the other outputs are still tried. `operations` fills the empty list that ends a trace.
void save(const Output& output, const std::function<std::string()>& render, Conclusion& conclusion,
          const TextSource& operations = {});

/// For a file that an earlier run may have written, and that this run has no results for.
void expect_no_results(const OutputOption& option);

/// Call as the command ends, so that the old contents of an output that was never saved are not
/// mistaken for this run's.
void expire_unsaved_outputs(const Conclusion& conclusion);

/// Throws a CommandError if the output is one of the files that the command reads.
void refuse_overwriting(const OutputOption& option, const std::vector<std::string>& inputs);

/// Where text for a person goes: to standard error, if one of the outputs has taken standard
/// output.
std::ostream& console_stream(const auto&... outputs) {
  return (outputs.is_standard_output || ...) ? std::cerr : std::cout;
}

/// The same for the standard output of a user's program.
int output_descriptor(const auto&... outputs) {
  return (outputs.is_standard_output || ...) ? STDERR_FILENO : STDOUT_FILENO;
}

/// Saves `json`, prints `text` to console_stream(json), and returns the exit code.
int save_and_print(const Output& json, const std::function<std::string()>& render,
                   const std::string& text, int exit_code);

/// The same, except that JSON on standard output takes the place of the text.
inline int save_or_print(const Output& json, const std::function<std::string()>& render,
                         const std::string& text, int exit_code) {
  return save_and_print(json, render, json.is_standard_output ? "" : text, exit_code);
}

void warn(const auto&... parts) { std::cerr << "cufault: " << one_line(concat(parts...)) << '\n'; }

inline bool is_untested_path(const std::filesystem::path& path) {
  return path.stem().extension() == ".untested";
}

/// `record`, or the untested record that a later run has left beside it.
std::string latest_record(const std::string& record);

}  // namespace cufault::cli
