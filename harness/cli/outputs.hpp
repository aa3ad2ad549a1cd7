#pragma once

#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <cufault/model/conclusion.hpp>
#include <cufault/record/output_format.hpp>

// Every file that a command writes goes through open_output() and save(), which never replace a
// file of another format.

namespace cufault::cli {

/// A flag that names an output. add_output_option() fills it in.
struct OutputOption {
  std::string flag;
  OutputFormat format;
  std::optional<std::string> path;
};

/// An output that has been checked. Only open_output() makes one.
class Output {
 public:
  [[nodiscard]] bool is_standard_output() const { return is_standard_output_; }

 private:
  Output(OutputOption option, bool is_standard_output)
      : option_(std::move(option)), is_standard_output_(is_standard_output) {}

  friend Output open_output(const OutputOption& option);
  friend void save(const Output& output, const std::function<std::string()>& render,
                   Conclusion& conclusion);

  OutputOption option_;
  bool is_standard_output_;
};

/// Call before the work starts. Throws a CommandError if the file cannot be written, holds
/// something of another format, or is named by an earlier output too.
Output open_output(const OutputOption& option);

/// Writes the output, if its flag was given. A failure becomes the conclusion and is not thrown, so
/// that the other outputs are still tried.
void save(const Output& output, const std::function<std::string()>& render, Conclusion& conclusion);

/// For a file that an earlier run may have written, and that this run has no results for.
void expect_no_results(const OutputOption& option);

/// Call as the command ends. It keeps the old contents of each output that was never saved from
/// passing for this run's.
void expire_unsaved_outputs(const Conclusion& conclusion);

/// Throws a CommandError if the output is one of the files that the command reads.
void refuse_overwriting(const OutputOption& option, const std::vector<std::string>& inputs);

/// Where text for a person goes: to standard error, if one of the outputs has taken standard
/// output.
std::ostream& console_beside(const auto&... outputs) {
  return (outputs.is_standard_output() || ...) ? std::cerr : std::cout;
}

/// Saves `json`, and prints `text` unless the JSON went to standard output. Returns the exit code.
int save_or_print(const Output& json, const std::function<std::string()>& render,
                  const std::string& text, int exit_code);

}  // namespace cufault::cli
