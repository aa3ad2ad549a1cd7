#include "outputs.hpp"

#include <iostream>
#include <system_error>

#include <cufault/model/text.hpp>
#include <cufault/record/json.hpp>

namespace cufault::cli {

std::optional<OutputFile> open_output(const std::optional<std::string>& path) {
  try {
    return path ? std::optional(OutputFile(*path)) : std::nullopt;
  } catch (const std::system_error& error) {
    throw Refusal(exit_code::usage, error.what());
  }
}

void save(const std::optional<OutputFile>& file, const std::function<std::string()>& render,
          Conclusion& conclusion) {
  try {
    if (file) {
      file->write(render());
    }
  } catch (const std::system_error& error) {
    conclusion = {exit_code::unwell, error.what()};
    std::cerr << "cufault: " << one_line(error.what()) << '\n';
  }
}

void print_cases(const std::vector<ListedCase>& cases, const std::string& text,
                 const std::optional<OutputFile>& json) {
  if (json) {
    json->write(list_json(cases));
  }
  if (!json || !json->is_standard_output()) {
    OutputFile("-").write(text);
  }
}

}  // namespace cufault::cli
