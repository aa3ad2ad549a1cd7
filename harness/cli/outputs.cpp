#include "outputs.hpp"

#include <system_error>

#include <cufault/record/json.hpp>

namespace cufault::cli {

std::optional<OutputFile> open_output(const std::optional<std::string>& path) {
  try {
    return path ? std::optional(OutputFile(*path)) : std::nullopt;
  } catch (const std::system_error& error) {
    throw Refusal(exit_code::usage, error.what());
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
