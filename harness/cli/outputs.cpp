#include "outputs.hpp"

#include <iostream>
#include <system_error>

#include <cufault/base/text.hpp>
#include <cufault/run/json.hpp>

namespace cufault::cli {

std::optional<OutputFile> open_output(const std::optional<std::string>& path) {
  try {
    return path ? std::optional(OutputFile(*path)) : std::nullopt;
  } catch (const std::system_error& error) {
    throw CommandError(exit_code::usage, error.what());
  }
}

void refuse_collision(std::string_view flag, const std::optional<OutputFile>& file,
                      std::string_view other_flag, const std::optional<OutputFile>& other) {
  if (file && other && file->collides_with(*other)) {
    throw CommandError(exit_code::usage, concat(flag, " and ", other_flag, " name the same file"));
  }
}

void refuse_overwriting(const std::optional<std::string>& output,
                        const std::vector<std::string>& inputs) {
  std::error_code absent;
  if (!output || !std::filesystem::is_regular_file(*output, absent)) {
    return;
  }
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(*output, input, absent)) {
      throw CommandError(exit_code::usage,
                         concat("'", *output, "' is an input, and would be overwritten"));
    }
  }
}

void save(const std::optional<OutputFile>& file, const std::function<std::string()>& render,
          Conclusion& conclusion) {
  try {
    if (file) {
      file->write(render());
    }
  } catch (const std::system_error& error) {
    conclusion = {exit_code::unhealthy, error.what()};
    std::cerr << "cufault: " << one_line(error.what()) << '\n';
  }
}

void print_cases(const std::vector<ListedCase>& cases, const std::string& text,
                 const std::optional<OutputFile>& json) {
  if (json) {
    json->write(list_json(cases));
  }
  if (!is_standard_output(json)) {
    OutputFile("-").write(text);
  }
}

}  // namespace cufault::cli
